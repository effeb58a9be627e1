package programs

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	makeTarget = regexp.MustCompile(`^([^\s#:=][^:=]*):([^=]|$)`)
	// goVariable matches a variable that holds the go command, whose value is often computed.
	goVariable = regexp.MustCompile(`(?i)\$[({]?go(_?(cmd|bin|binary|exe))?[)}]? +(build|install)\b`)
	shellWord  = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'";()])+|;`)
	tagsFlag   = regexp.MustCompile(`-tags[= ]\s*("[^"]*"|'[^']*'|[^\s"']+)`)
	// flagWithValue matches the flags of go build that take the next word.
	flagWithValue = regexp.MustCompile(`^--?(C|o|p|tags|mod|modfile|buildmode|installsuffix|pkgdir|\w+flags)$`)
	redirection   = regexp.MustCompile(`^\d?>`)

	unquote = strings.NewReplacer(`"`, "", "'", "").Replace
)

// linesOf joins the lines that end in a backslash with the next.
func linesOf(text string) []string { return strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n") }

// commandsIn finds each go build and go install in a Makefile, a Dockerfile or a shell script. If no variables are
// known yet, it takes those of the text.
func commandsIn(file, text string, known variables) (recipes []recipe) {
	if len(known) == 0 {
		known.read(text)
	}
	isMakefile, isSpecial := makefile.MatchString(path.Base(file)), false
	for _, line := range linesOf(text) {
		if target := makeTarget.FindStringSubmatch(line); isMakefile && target != nil {
			isSpecial = specialBuild.MatchString(target[1])
		}
		if isSpecial || isMakefile && !strings.HasPrefix(line, "\t") {
			continue
		}
		dir := ""
		for _, words := range splitCommands(known.expand(plainGo(line))) {
			if at := slices.Index(words, "cd"); at >= 0 && at+1 < len(words) {
				dir = path.Join(dir, unquote(words[at+1]))
			}
			if r, isBuild := goBuild(words); isBuild {
				r.file, r.dir = file, path.Join(dir, r.dir)
				recipes = append(recipes, r)
			}
		}
	}
	return recipes
}

// plainGo turns $(GO) build into go build.
func plainGo(text string) string { return goVariable.ReplaceAllString(text, "go $3") }

// splitCommands returns the words of each command in a line. The words keep their quotes.
func splitCommands(line string) [][]string {
	commands := [][]string{nil}
	for _, word := range shellWord.FindAllString(strings.TrimLeft(line, "\t @+-"), -1) {
		switch {
		case strings.HasPrefix(word, "#"):
			return commands
		case slices.Contains([]string{";", "&&", "||", "|"}, word), redirection.MatchString(word):
			commands = append(commands, nil)
		default:
			commands[len(commands)-1] = append(commands[len(commands)-1], word)
		}
	}
	return commands
}

// goBuild reads a command, and reports whether it builds Go code of this project.
func goBuild(words []string) (r recipe, isBuild bool) {
	at := slices.IndexFunc(words, func(word string) bool { return word == "build" || word == "install" })
	if at < 1 || path.Base(words[at-1]) != "go" || slices.Contains(words[:at], "echo") {
		return r, false
	}
	for i := at + 1; i < len(words); i++ {
		flag, value, hasValue := strings.Cut(unquote(words[i]), "=")
		if flagWithValue.MatchString(flag) && !hasValue && i+1 < len(words) {
			i++
			value = unquote(words[i])
		}
		switch flag {
		case "-o":
			r.output = value
		case "-C":
			r.dir = value
		}
		// Packages come last, so a word before a flag was a variable that holds more flags.
		if r.target = flag; strings.HasPrefix(flag, "-") {
			r.target = ""
		}
	}
	r.tags = tagsIn(strings.Join(words, " "))
	// Makefiles fetch their tools with go install, often with the package in a variable.
	return r, words[at] == "build" || !strings.ContainsAny(r.target, "@"+unset)
}

func tagsIn(command string) string {
	if match := tagsFlag.FindStringSubmatch(command); match != nil {
		return unquote(match[1])
	}
	return ""
}
