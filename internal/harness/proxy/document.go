package proxy

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/protobuf/encoding/protowire"
	"sigs.k8s.io/yaml"
)

// protobufMagic starts an object in protobuf. A runtime.Unknown follows, which wraps the object itself.
const protobufMagic = "k8s\x00"

// Field numbers in apimachinery's protobuf messages.
const (
	unknownRaw     = 2
	anyMetadata    = 1
	objectName     = 1
	objectVersion  = 6
	objectDeletion = 9
	listVersion    = 2
	statusMessage  = 3
	eventType      = 1
	eventObject    = 2
	extensionRaw   = 1

	deletePreconditions = 2
	preconditionVersion = 2
)

// document is an object, list or Status of any kind in JSON or protobuf. Single fields are picked out of it without
// decoding the rest. What is missing or malformed reads as zero.
type document []byte

func documentOf(header http.Header, body []byte) document {
	if strings.Contains(header.Get("Content-Type"), "yaml") {
		body, _ = yaml.YAMLToJSON(body)
	}
	return body
}

func (d document) name() string { return d.text("metadata.name", anyMetadata, objectName) }

func (d document) message() string { return d.text("message", statusMessage) }

func (d document) objectVersion() uint64 {
	return parseVersion(d.text("metadata.resourceVersion", anyMetadata, objectVersion))
}

func (d document) isBeingDeleted() bool {
	return d.text("metadata.deletionTimestamp", anyMetadata, objectDeletion) != ""
}

// preconditionVersion reads DeleteOptions.
func (d document) preconditionVersion() uint64 {
	return parseVersion(d.text("preconditions.resourceVersion", deletePreconditions, preconditionVersion))
}

func (d document) listVersion() uint64 {
	return parseVersion(d.text("metadata.resourceVersion", anyMetadata, listVersion))
}

func (d document) text(jsonPath string, protobufPath ...protowire.Number) string {
	if wrapper, ok := bytes.CutPrefix(d, []byte(protobufMagic)); ok {
		return string(protobufField(protobufField(wrapper, unknownRaw), protobufPath...))
	}
	return gjson.GetBytes(d, jsonPath).Str
}

// protobufField descends through length-delimited fields.
func protobufField(message []byte, path ...protowire.Number) []byte {
	if len(path) == 0 {
		return message
	}
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == path[0] && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeBytes(message[tagSize:])
			return protobufField(value, path[1:]...)
		}
		message = message[size:]
	}
	return nil
}

// parseVersion reads a resourceVersion, which behind one etcd is a revision. It is 0 for "", "0" and nonsense.
func parseVersion(text string) uint64 {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return version
}
