package board

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"math/bits"
	"time"

	"github.com/x/apcn/internal/wire"
)

// message is some fields of a protocol buffer. The numbers are those of TensorBoard's event.proto and summary.proto.
type message = wire.Message

func event(at time.Time, step int, what message) message {
	const wallTime, stepField = 1, 2
	return append(message{}.Double(wallTime, float64(at.UnixMicro())/1e6).Int(stepField, step), what...)
}

// version opens a file. From version 2 on, readers obey a restart.
func version() message {
	const fileVersion = 3
	return message{}.Text(fileVersion, "brain.Event:2")
}

// restart withdraws the earlier points from its step on.
func restart() message {
	const sessionLog, status, start = 7, 1, 1
	return message{}.Nest(sessionLog, message{}.Int(status, start))
}

func summary(tag string, content message) message {
	const summaryField, value, tagField = 5, 1, 1
	return message{}.Nest(summaryField, message{}.Nest(value, append(message{}.Text(tagField, tag), content...)))
}

func scalar(tag string, x float32) message {
	const simpleValue = 2
	return summary(tag, message{}.Float(simpleValue, x))
}

func picture(tag string, size image.Point, png []byte) message {
	const imageField, height, width, encoded = 4, 1, 2, 4
	return summary(tag, message{}.Nest(imageField, message{}.Int(height, size.Y).Int(width, size.X).Nest(encoded, png)))
}

// record frames a message as a TFRecord: its length and then itself, each followed by a checksum.
func record(m message) []byte {
	r := binary.LittleEndian.AppendUint64(make([]byte, 0, len(m)+16), uint64(len(m)))
	r = binary.LittleEndian.AppendUint32(r, maskedCRC(r))
	return binary.LittleEndian.AppendUint32(append(r, m...), maskedCRC(m))
}

func maskedCRC(data []byte) uint32 {
	return bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
}
