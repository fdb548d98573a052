package certify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mcsgd/mcsgd/usage"
)

// MaxFileSize limits a system or certificate file, in bytes. The largest System
// fits twice.
const MaxFileSize = 8 << 20

// ReadSystem reads a System from a JSON file. Its errors are usage errors.
func ReadSystem(path string) (*System, error) {
	var s System
	text, err := readJSON(path)
	if err == nil {
		err = decode(text, &s, "a system has the keys A, B, C, D, M and description")
	}
	if err == nil {
		err = s.validate()
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	return &s, nil
}

// Load reads a saved certificate and verifies it. The error wraps ErrInvalid if
// the proof fails, and is a usage error if the file is not a sound certificate file.
func Load(path string) (*Certificate, error) {
	c, err := readCertificate(path)
	if err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	switch err := c.Verify(); {
	case usage.Is(err):
		return nil, fmt.Errorf("%s is damaged, so certify again; inside it, %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func readCertificate(path string) (*Certificate, error) {
	const damaged = "the file is damaged, so certify again"
	text, err := readJSON(path)
	if err != nil {
		return nil, err
	}
	// The version comes first, since a newer file may differ in everything else.
	var header struct {
		Format  string
		Version float64
	}
	switch err := json.Unmarshal(text, &header); {
	case header.Format != formatName:
		return nil, errors.New("not a certificate; 'mcsgd certify --out FILE' writes one")
	case err != nil || header.Version < 1:
		return nil, fmt.Errorf("its version is missing or not a number from 1 up; %s", damaged)
	case header.Version > formatVersion:
		return nil, fmt.Errorf("its format is version %g and this mcsgd reads up to version %d; upgrade mcsgd", header.Version, formatVersion)
	}
	var c Certificate
	return &c, decode(text, &c, damaged)
}

// readLimited returns at most one byte more than MaxFileSize.
func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileSize+1))
}

// readJSON returns the text of a file that holds one JSON value.
func readJSON(path string) ([]byte, error) {
	text, err := readLimited(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", cause(err))
	}
	if len(text) > MaxFileSize {
		return nil, fmt.Errorf("larger than the limit of %d MiB, which holds any system or certificate; check the path", MaxFileSize>>20)
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text); err != nil {
		return nil, err
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", lineAt(text, syntax.Offset), syntax)
	}
	return text, nil
}

// cause strips the operation and path from an error of the file system.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n"))
}

// decode fills target from valid JSON. The hint follows a complaint about a key.
func decode(text []byte, target any, hint string) error {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	if err := refuseSilentLoss(tokens, false); err != nil {
		return fmt.Errorf("line %d: %w", lineAt(text, tokens.InputOffset()), err)
	}

	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(target)
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case !errors.As(err, &mismatch):
		return fmt.Errorf("%.80s; %s", strings.TrimPrefix(err.Error(), "json: "), hint)
	case mismatch.Field == "":
		return fmt.Errorf("it must hold one JSON object; %s", hint)
	}
	wanted := map[reflect.Kind]string{
		reflect.Slice:   "a list; a matrix is a list of rows, such as [[1, 2]] or [[1], [2]]",
		reflect.Float64: "a finite number, without quotes",
		reflect.String:  "text in quotes",
		reflect.Struct:  "an object",
	}[mismatch.Type.Kind()]
	return fmt.Errorf("%s has a JSON %.40s where it needs %s", mismatch.Field, mismatch.Value, cmp.Or(wanted, "a whole number, in digits only"))
}

// refuseSilentLoss reads one value, and refuses what encoding/json would let pass
// as another system: a repeated key, and a null (how many tools write NaN) in a matrix.
func refuseSilentLoss(tokens *json.Decoder, inList bool) error {
	token, err := tokens.Token()
	if err != nil {
		return err
	}
	if token == nil && inList {
		return errors.New("a list holds null; write a number")
	}
	opener, nested := token.(json.Delim)
	if !nested {
		return nil
	}
	seen := map[string]bool{}
	for tokens.More() {
		if opener == '{' {
			key, err := tokens.Token()
			if err != nil {
				return err
			}
			name := strings.ToLower(fmt.Sprint(key)) // keys match in either case
			if seen[name] {
				return fmt.Errorf("the key %.40q occurs twice; keep one", key)
			}
			seen[name] = true
		}
		if err := refuseSilentLoss(tokens, opener == '['); err != nil {
			return err
		}
	}
	_, err = tokens.Token()
	return err
}

// Save verifies the certificate and writes it as JSON. A different file at path
// is replaced only if replace is set.
func (c *Certificate) Save(path string, replace bool) error {
	if err := c.Verify(); err != nil {
		return err
	}
	text, err := json.MarshalIndent(c, "", " ")
	if err != nil {
		return err
	}
	text = append(text, '\n')
	if len(text) > MaxFileSize {
		return usage.Errorf("the certificate would exceed %d MiB; shorten the system's description", MaxFileSize>>20)
	}

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return overwrite(path, text, replace)
	}
	if err != nil {
		return usage.Errorf("cannot create %s: %w; choose another --out", path, cause(err))
	}
	_, err = file.Write(text)
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(path) // half a certificate would only block the next attempt
	}
	return err
}

func overwrite(path string, text []byte, replace bool) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return usage.Errorf("%s exists and is not a regular file; choose another --out", path)
	}
	if old, err := readLimited(path); err == nil && bytes.Equal(old, text) {
		return nil
	}
	if !replace {
		return usage.Errorf("%s exists and holds something else; choose another --out, or replace it with --force", path)
	}
	return maybe.WriteFile(path, text, 0o666)
}
