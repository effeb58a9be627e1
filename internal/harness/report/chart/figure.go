// Package chart lays out the report's pictures as lists of shapes. It writes no markup: the page's template does that,
// and escapes every text. The size of a figure is bounded, however long the history behind it.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kubechurn/kubechurn/internal/harness/report/plain"
)

// Figure is one picture.
type Figure struct {
	Title         string
	Width, Height float64
	Shapes        []Shape
	// LeftOut says what was merged or omitted to keep the picture small.
	LeftOut []string
}

// Shape is a path if it has a Path, and otherwise a text.
type Shape struct {
	// Class names the style.
	Class string
	Path  string
	Text  string
	X, Y  float64
	// Slanted turns a text upwards around its start.
	Slanted bool
	// Tip is shown on hovering, and Link is the ID of an element to go to.
	Tip, Link string
}

func (f *Figure) path(class, path, tip string) {
	if path != "" {
		f.Shapes = append(f.Shapes, Shape{Class: class, Path: path, Tip: plain.Cut(plain.Line(tip), 300)})
	}
}

// text writes at most room characters, and more on hovering.
func (f *Figure) text(class string, x, y float64, text string, room int) *Shape {
	text = plain.Line(text)
	shape := Shape{Class: class, X: round(x), Y: round(y), Text: plain.Cut(text, room)}
	if shape.Text != text {
		shape.Tip = plain.Cut(text, 300)
	}
	f.Shapes = append(f.Shapes, shape)
	return &f.Shapes[len(f.Shapes)-1]
}

func round(x float64) float64 { return math.Round(x*10) / 10 }

func box(x, y, width, height float64) string {
	return fmt.Sprintf("M%g %gh%gv%gh%gz", round(x), round(y), round(width), round(height), -round(width))
}

func vertical(x, top, bottom float64) string {
	return fmt.Sprintf("M%g %gV%g", round(x), round(top), round(bottom))
}

func horizontal(left, right, y float64) string {
	return fmt.Sprintf("M%g %gH%g", round(left), round(y), round(right))
}

// dot returns a path of no length. The style's round line cap makes it a dot.
func dot(x, y float64) string { return fmt.Sprintf("M%g %gh0", round(x), round(y)) }

// extent is a horizontal range of pixels.
type extent struct{ left, right float64 }

// boxes draws extents at a visible width, and joins those between which no gap could be seen.
func boxes(extents []extent, y, height, minWidth float64) string {
	const minGap = 1
	slices.SortFunc(extents, func(a, b extent) int { return cmp.Compare(a.left, b.left) })
	var path strings.Builder
	for i := 0; i < len(extents); {
		joined := extent{extents[i].left, extents[i].left}
		for ; i < len(extents) && extents[i].left < joined.right+minGap; i++ {
			joined.right = max(joined.right, extents[i].right, extents[i].left+minWidth)
		}
		path.WriteString(box(joined.left, y, joined.right-joined.left, height))
	}
	return path.String()
}
