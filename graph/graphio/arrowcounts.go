package graphio

import (
	"bytes"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Where the tables of Arrow's Message.fbs and Schema.fbs keep these parts.
const (
	messageHeader                flatbuffers.VOffsetT = 8
	schemaFields, schemaMetadata flatbuffers.VOffsetT = 6, 8
	fieldChildren, fieldMetadata flatbuffers.VOffsetT = 14, 16
	dictionaryBatch              flatbuffers.VOffsetT = 6
	batchViewBuffers             flatbuffers.VOffsetT = 12
)

// countsFit reports whether each message of an Arrow stream has room for the entries that it claims.
// The library makes room for them outside its allocator, where a damaged count would end the process.
func countsFit(stream []byte) bool {
	for {
		stream = bytes.TrimPrefix(stream, []byte("\xff\xff\xff\xff"))
		size := flatbuffers.GetUint32(stream)
		if size == 0 {
			return true
		}
		data := stream[flatbuffers.SizeUint32:][:size]
		message := ipc.NewMessage(memory.NewBufferBytes(data), memory.NewBufferBytes(nil))
		header := flatTable(flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}, messageHeader)
		left := room(size / flatbuffers.SizeUOffsetT)
		var fits bool
		switch message.Type() {
		case ipc.MessageSchema:
			fits = left.holdsFields(header, schemaFields, schemaMetadata, 0)
		case ipc.MessageDictionaryBatch:
			fits = left.holdsBuffers(flatTable(header, dictionaryBatch))
		default:
			fits = left.holdsBuffers(header)
		}
		if !fits {
			return false
		}
		stream = stream[flatbuffers.SizeUint32:][size:][message.BodyLen():]
	}
}

// room is the number of entries that a message could still hold.
type room uint64

func (r *room) take(count uint64) bool {
	if count > uint64(*r) {
		return false
	}
	*r -= room(count)
	return true
}

func (r *room) holdsFields(t flatbuffers.Table, fields, metadata flatbuffers.VOffsetT, depth int) bool {
	_, keys := flatList(t, metadata)
	first, count := flatList(t, fields)
	fits := depth <= MaxNesting && r.take(uint64(keys)+uint64(count))
	for i := flatbuffers.UOffsetT(0); fits && i < count; i++ {
		field := flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(first + i*flatbuffers.SizeUOffsetT)}
		fits = r.holdsFields(field, fieldChildren, fieldMetadata, depth+1)
	}
	return fits
}

func (r *room) holdsBuffers(batch flatbuffers.Table) bool {
	first, count := flatList(batch, batchViewBuffers)
	fits := r.take(uint64(count))
	for i := flatbuffers.UOffsetT(0); fits && i < count; i++ {
		fits = r.take(batch.GetUint64(first + i*flatbuffers.SizeUint64))
	}
	return fits
}

func flatTable(t flatbuffers.Table, slot flatbuffers.VOffsetT) (part flatbuffers.Table) {
	t.Union(&part, flatbuffers.UOffsetT(t.Offset(slot)))
	return part
}

func flatList(t flatbuffers.Table, slot flatbuffers.VOffsetT) (first, count flatbuffers.UOffsetT) {
	if at := flatbuffers.UOffsetT(t.Offset(slot)); at != 0 {
		return t.Vector(at), flatbuffers.UOffsetT(t.VectorLen(at))
	}
	return 0, 0
}
