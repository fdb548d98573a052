package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// npyColumn says where a column's cells lie in the body of a .npy file.
type npyColumn struct {
	offset int
	dtype  *dtype
}

// npyHeader is the dictionary that opens a .npy file.
//
// npyio is no use here: it allocates whatever a header claims, panics on a
// damaged one, and lacks format version 3.
type npyHeader struct {
	// names is nil unless the array is structured, and then matches dtypes.
	names   []string
	dtypes  []*dtype
	fortran bool
	shape   []int
}

var errNPYHeader = errors.New("the .npy header is damaged or cut off: save the array again with numpy.save")

func errDtype(name string) error {
	return fmt.Errorf("the array has dtype %s: save real numbers, as x.astype(float) makes", excerpt(name))
}

func openNPY(data []byte) (*source, error) {
	header, body, err := readNPYHeader(data)
	if err != nil {
		return nil, err
	}
	shape := append(slices.Clone(header.shape), 1, 1)
	rows, cols := shape[0], shape[1]
	if len(header.shape) > 2 || header.names != nil && cols != 1 {
		return nil, fmt.Errorf("the array has shape %v: save a table, as x.reshape(len(x), -1) makes", header.shape)
	}
	if err := checkSize(rows, cols); err != nil {
		return nil, fmt.Errorf("by its header, %w", err)
	}
	itemSize := 0
	for _, d := range header.dtypes {
		itemSize += d.size
	}
	if want := float64(rows) * float64(cols) * float64(itemSize); want != float64(len(body)) {
		return nil, fmt.Errorf("the header promises %.0f bytes of numbers but %d follow: the file is cut off or holds more than one array; save it again", want, len(body))
	}

	src := &source{format: "NumPy array", rows: rows}
	var cells []npyColumn
	rowStride, columnStride := cols*itemSize, itemSize
	if header.fortran {
		rowStride, columnStride = itemSize, rows*itemSize
	}
	if header.names == nil {
		src.names = make([]string, cols)
		for j := range cols {
			cells = append(cells, npyColumn{j * columnStride, header.dtypes[0]})
		}
	}
	offset := 0
	for j, name := range header.names {
		if name != "" { // else padding
			src.names, cells = append(src.names, name), append(cells, npyColumn{offset, header.dtypes[j]})
		}
		offset += header.dtypes[j].size
	}
	src.fill = func(values []float64, columns []int) error {
		for _, column := range columns {
			if d := cells[column].dtype; d.read == nil {
				return notNumeric{fmt.Errorf("%s has dtype %s, not a real number", src.place(0, column), excerpt(d.name))}
			}
		}
		for row := range rows {
			for k, column := range columns {
				values[row*len(columns)+k] = cells[column].dtype.read(body[row*rowStride+cells[column].offset:])
			}
		}
		return nil
	}
	if d := header.dtypes[0]; header.names == nil {
		if strings.TrimLeft(d.name, "<>|=") == "f16" {
			d.settleLongDouble(body)
		} else if d.read == nil {
			return nil, errDtype(d.name)
		}
	}
	return src, nil
}

func readNPYHeader(data []byte) (header npyHeader, body []byte, err error) {
	const start = len(npyMagic) + 2
	if len(data) < start+4 {
		return header, nil, errNPYHeader
	}
	length, rest := int(binary.LittleEndian.Uint32(data[start:])), data[start+4:]
	if version := data[len(npyMagic)]; version == 1 {
		length, rest = length&0xffff, data[start+2:]
	} else if version != 2 && version != 3 {
		return header, nil, errNPYHeader
	}
	if length > len(rest) {
		return header, nil, errNPYHeader
	}
	text := strings.ReplaceAll(string(rest[:length]), `"`, "'")
	entry := func(key, value string) []string {
		return regexp.MustCompile(`'` + key + `'\s*:\s*` + value).FindStringSubmatch(text)
	}
	order, shape, descr := entry("fortran_order", `(True|False)`), entry("shape", `\(([0-9L, ]*)\)`), entry("descr", `(?:'([^']*)'|\[(.*)\])`)
	if order == nil || shape == nil || descr == nil {
		return header, nil, errNPYHeader
	}
	header.fortran = order[1] == "True"
	for _, side := range strings.FieldsFunc(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		n, err := strconv.Atoi(side)
		if err != nil {
			return header, nil, errNPYHeader
		}
		header.shape = append(header.shape, n)
	}
	types := []string{descr[1]}
	if descr[2] != "" {
		field := regexp.MustCompile(`\('([^']*)',\s*'([^']*)'\)`)
		if strings.Trim(field.ReplaceAllString(descr[2], ""), ", ") != "" {
			return header, nil, errors.New("the array has nested fields: save a plain table of numbers")
		}
		types = nil
		for _, match := range field.FindAllStringSubmatch(descr[2], -1) {
			header.names, types = append(header.names, match[1]), append(types, match[2])
		}
	}
	for _, name := range types {
		d, ok := parseDtype(name)
		if !ok {
			return header, nil, errDtype(name)
		}
		header.dtypes = append(header.dtypes, d)
	}
	if header.dtypes == nil {
		return header, nil, errNPYHeader
	}
	return header, rest[length:], nil
}

// dtype is a NumPy element type. read is nil unless it is a real number.
type dtype struct {
	name  string
	size  int
	order binary.ByteOrder
	read  func(cell []byte) float64
}

// parseDtype reads a name such as <f8. It fails where the size is unknown, as
// for pickled objects.
func parseDtype(name string) (d *dtype, ok bool) {
	var order binary.ByteOrder = binary.LittleEndian
	if strings.HasPrefix(name, ">") {
		order = binary.BigEndian
	}
	code, _, _ := strings.Cut(strings.TrimLeft(name, "<>|="), "[")
	if code == "" || code[0] == 'O' {
		return nil, false
	}
	size, err := strconv.ParseUint(code[1:], 10, 20)
	d = &dtype{name: name, size: int(size), order: order}
	if code[0] == 'U' {
		d.size *= 4
	}
	d.read = map[string]func([]byte) float64{
		"b1": func(b []byte) float64 { return float64(min(b[0], 1)) },
		"u1": func(b []byte) float64 { return float64(b[0]) },
		"u2": func(b []byte) float64 { return float64(order.Uint16(b)) },
		"u4": func(b []byte) float64 { return float64(order.Uint32(b)) },
		"u8": func(b []byte) float64 { return float64(order.Uint64(b)) },
		"i1": func(b []byte) float64 { return float64(int8(b[0])) },
		"i2": func(b []byte) float64 { return float64(int16(order.Uint16(b))) },
		"i4": func(b []byte) float64 { return float64(int32(order.Uint32(b))) },
		"i8": func(b []byte) float64 { return float64(int64(order.Uint64(b))) },
		"f2": func(b []byte) float64 { return fromHalf(order.Uint16(b)) },
		"f4": func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) },
		"f8": func(b []byte) float64 { return math.Float64frombits(order.Uint64(b)) },
	}[code]
	return d, err == nil && size > 0
}

func fromHalf(bits uint16) float64 {
	return fromBinary(bits>>15 == 1, int(bits>>10&0x1f), 0x1f, uint64(bits)<<54)
}

// fromBinary assembles an IEEE number from its biased exponent, the largest
// such, and the bits after its binary point.
func fromBinary(negative bool, exponent, top int, fraction uint64) float64 {
	v := math.Ldexp(float64(fraction), -64)
	switch {
	case exponent == top && fraction != 0:
		return math.NaN()
	case exponent == top:
		v = math.Inf(1)
	case exponent == 0:
		v = math.Ldexp(v, 1-top/2)
	default:
		v = math.Ldexp(1+v, exponent-top/2)
	}
	if negative {
		return -v
	}
	return v
}

// settleLongDouble makes d read numpy.longdouble, which is x87's 80 bits and
// padding on Intel and IEEE quadruple on ARM, under one name. Only x87 spells
// out the leading 1 of every number that is not zero.
func (d *dtype) settleLongDouble(body []byte) {
	words := func(b []byte) (low, high uint64) {
		if d.order == binary.BigEndian {
			return d.order.Uint64(b[8:]), d.order.Uint64(b)
		}
		return d.order.Uint64(b), d.order.Uint64(b[8:])
	}
	valid, nonZero, empty := true, false, true
	for cell := range slices.Chunk(body, d.size) {
		low, high := words(cell)
		valid = valid && (low>>63 == 1) == (high&0x7fff != 0)
		nonZero, empty = nonZero || low != 0, empty && high == 0
	}
	x87 := valid && (nonZero || empty)
	d.read = func(b []byte) float64 {
		low, high := words(b)
		if x87 {
			return fromBinary(high>>15&1 == 1, int(high&0x7fff), 0x7fff, low<<1)
		}
		return fromBinary(high>>63 == 1, int(high>>48&0x7fff), 0x7fff, high<<16|low>>48)
	}
}
