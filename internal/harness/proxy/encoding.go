package proxy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
)

// encoding is the framing of a watch stream. A frame is one event, exactly as it is on the wire.
type encoding interface {
	readFrame(from *bufio.Reader, frame *bytes.Buffer) error
	inspect(frame []byte) (kind watch.EventType, version uint64)
	errorFrame(status *metav1.Status) ([]byte, error)
}

// encodingOf returns nil for a stream that the proxy cannot cut at event boundaries, such as CBOR.
func encodingOf(contentType string) encoding {
	switch mediaType, _, _ := strings.Cut(contentType, ";"); mediaType {
	case runtime.ContentTypeJSON:
		return jsonLines{}
	case runtime.ContentTypeProtobuf:
		return protobufFrames{}
	default:
		return nil
	}
}

type jsonLines struct{}

func (jsonLines) readFrame(from *bufio.Reader, frame *bytes.Buffer) error {
	for {
		part, err := from.ReadSlice('\n')
		frame.Write(part)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (jsonLines) inspect(frame []byte) (watch.EventType, uint64) {
	version := gjson.GetBytes(frame, "object.metadata.resourceVersion").Str
	return watch.EventType(gjson.GetBytes(frame, "type").Str), parseVersion(version)
}

func (jsonLines) errorFrame(status *metav1.Status) ([]byte, error) {
	event, err := json.Marshal(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Object: status}})
	return append(event, '\n'), err
}

type protobufFrames struct{}

const lengthPrefix = 4

func (protobufFrames) readFrame(from *bufio.Reader, frame *bytes.Buffer) error {
	prefix, err := from.Peek(lengthPrefix)
	if err != nil {
		return err
	}
	_, err = io.CopyN(frame, from, lengthPrefix+int64(binary.BigEndian.Uint32(prefix)))
	return err
}

func (protobufFrames) inspect(frame []byte) (watch.EventType, uint64) {
	event := frame[lengthPrefix:]
	object := document(protobufField(event, eventObject, extensionRaw))
	return watch.EventType(protobufField(event, eventType)), object.objectVersion()
}

func (protobufFrames) errorFrame(status *metav1.Status) ([]byte, error) {
	object, err := runtime.Encode(protobuf.NewSerializer(nil, nil), status)
	if err != nil {
		return nil, err
	}
	event, err := (&metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: object}}).Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...), err
}
