package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcsgd/mcsgd/internal/arrowsafe"
)

// The first bytes of the binary formats.
const (
	npyMagic         = "\x93NUMPY"
	arrowFileMagic   = arrowsafe.FileMagic + "\x00\x00"
	arrowStreamMagic = arrowsafe.StreamMagic
)

// otherFormats are files that people bring, and that have no reader here.
var otherFormats = [...]struct{ magic, name, cure string }{
	{"\x1f\x8b", "compressed with gzip", "decompress it first"},
	{"BZh91AY", "compressed with bzip2", "decompress it first"},
	{"\xfd7zXZ", "compressed with xz", "decompress it first"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "decompress it first"},
	{"PK\x03\x04", "a zip archive (as .xlsx, .npz and .pt files are)", "save the table as CSV or .npy"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"},
	{"PAR1\x15", "in Parquet format", "save it as Feather or CSV"},
	{"FEA1\x00", "in Feather version 1 format", "save it as version 2"},
	{"\x89HDF", "in HDF5 format", "save the table as CSV or .npy"},
	{"MATLAB 5.0 MAT", "a MATLAB workspace", "save the matrix as CSV"},
	{"MATLAB 7.3 MAT", "a MATLAB workspace", "save the matrix as CSV"},
	{"%%MatrixMarket", "in Matrix Market format", "save the dense matrix as CSV or .npy"},
}

func hasMagic(data []byte, magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }

// readFile reads a file or pipe, unless its size or first bytes rule it out.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, unreadable(err)
	}
	tooLarge := fmt.Errorf("the file is larger than the limit of %d GB: use a sample of its rows", MaxBytes/1_000_000_000)
	if info.Size() > MaxBytes {
		return nil, tooLarge
	}
	in := bufio.NewReader(io.LimitReader(file, MaxBytes+1))
	head, _ := in.Peek(1024) // an error comes again below
	if err := checkHead(head); err != nil {
		return nil, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := buf.ReadFrom(in); err != nil {
		return nil, unreadable(err)
	}
	if buf.Len() > MaxBytes {
		return nil, tooLarge
	}
	return buf.Bytes(), nil
}

func unreadable(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return fmt.Errorf("%w: give the path of a readable file", err)
}

// checkHead refuses what is neither text nor one of the binary formats.
func checkHead(head []byte) error {
	if hasMagic(head, npyMagic) || hasMagic(head, arrowFileMagic) || hasMagic(head, arrowStreamMagic) {
		return nil
	}
	for _, other := range otherFormats {
		if hasMagic(head, other.magic) {
			return fmt.Errorf("the file is %s: %s", other.name, other.cure)
		}
	}
	if text, _ := decode(head); bytes.IndexByte(text, 0) >= 0 {
		return errors.New("the file is not text, .npy or Arrow: save it as one of these (text as UTF-8)")
	}
	return nil
}

// decode honours a byte-order mark. Without one, a large file is not copied.
func decode(data []byte) ([]byte, error) {
	if len(data) == 0 || data[0] < 0xef {
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// open tells the format of data and works out its structure.
func open(data []byte) (*source, error) {
	switch {
	case hasMagic(data, npyMagic):
		return openNPY(data)
	case hasMagic(data, arrowFileMagic), hasMagic(data, arrowStreamMagic):
		return openArrow(data)
	}
	data, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("%w: save the file as UTF-8", err)
	}
	unifyLineEnds(data)
	text := unsafe.String(unsafe.SliceData(data), len(data)) // data never changes again
	openText := openDelimited
	if isLIBSVM(text) {
		openText = openLIBSVM
	}
	src, err := openText(text)
	if err == nil && src.rows > 1 && text[len(text)-1] != '\n' {
		src.note("the last line has no line ending: check that the file is not cut off")
	}
	return src, err
}

// unifyLineEnds turns a lone CR into LF. A CR before LF is white space.
func unifyLineEnds(data []byte) {
	for {
		i := bytes.IndexByte(data, '\r')
		if i < 0 {
			return
		}
		if i+1 == len(data) || data[i+1] != '\n' && data[i+1] != '\r' {
			data[i] = '\n'
		}
		data = data[i+1:]
	}
}
