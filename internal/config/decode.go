package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	unknownField = regexp.MustCompile(`field (.+) not found in type .+`)
	// The value is left out of the message, since it may be a secret.
	wrongType = regexp.MustCompile(`(?s)^line (\d+): cannot unmarshal .* into (.+)$`)
)

func decode(data []byte, file *File) error {
	var document yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(data))
	switch err := documents.Decode(&document); {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case err != nil:
		return fmt.Errorf("%w (YAML is plain text, indented with spaces and not tabs)", err)
	case !errors.Is(documents.Decode(new(yaml.Node)), io.EOF):
		return errors.New("it has a second document after `---`; put every setting in one")
	}
	settingsOn := map[string][]string{}
	if err := listSettings(document.Content[0], "", settingsOn); err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	err := decoder.Decode(file)
	problems, ok := errors.AsType[*yaml.TypeError](err)
	if !ok {
		return err
	}
	for i, problem := range problems.Errors {
		problems.Errors[i] = unknownField.ReplaceAllString(problem, "unknown setting $1")
		if found := wrongType.FindStringSubmatch(problem); found != nil {
			names := cmp.Or(strings.Join(settingsOn[found[1]], " or "), "this")
			problems.Errors[i] = fmt.Sprintf("line %s: %s must be %s", found[1], names, wanted(found[2]))
		}
	}
	return errors.New(strings.Join(problems.Errors, "; "))
}

// listSettings notes the settings on each line, and refuses one with no value,
// which would be off in silence.
func listSettings(node *yaml.Node, path string, settingsOn map[string][]string) error {
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if value.Tag == "!!null" {
			return fmt.Errorf("line %d: %s%s has no value; give it one, or remove it", key.Line, path, key.Value)
		}
		line := strconv.Itoa(key.Line)
		settingsOn[line] = append(settingsOn[line], key.Value)
		if err := listSettings(value, path+key.Value+".", settingsOn); err != nil {
			return err
		}
	}
	return nil
}

// wanted words a Go type.
func wanted(goType string) string {
	switch {
	case goType == "bool":
		return "true or false"
	case goType == "string":
		return "one piece of text"
	case strings.HasPrefix(goType, "int"):
		return "a whole number of zero or more"
	case strings.HasPrefix(goType, "[]"):
		return "a list, such as [a, b]"
	case strings.HasSuffix(goType, ".Amounts"):
		return "amounts by currency, such as {INR: 5000}"
	}
	return "settings by name, such as {name: value}"
}

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// expand replaces ${VARIABLES} in every text setting. It comes after parsing,
// so that no value can change the file's structure.
func expand(value reflect.Value) (err error) {
	switch value.Kind() {
	case reflect.String:
		if strings.Contains(variable.ReplaceAllString(value.String(), ""), "${") {
			return errors.New("a variable is written ${NAME}, with nothing else between the braces")
		}
		value.SetString(variable.ReplaceAllStringFunc(value.String(), func(use string) string {
			text := os.Getenv(use[2 : len(use)-1])
			if text == "" {
				err = fmt.Errorf("%s is not set in the environment", use)
			}
			return text
		}))
	case reflect.Pointer:
		return expand(value.Elem())
	case reflect.Struct:
		for i := range value.NumField() {
			if value.Type().Field(i).IsExported() {
				err = cmp.Or(err, expand(value.Field(i)))
			}
		}
	case reflect.Slice:
		for i := range value.Len() {
			err = cmp.Or(err, expand(value.Index(i)))
		}
	case reflect.Map:
		for _, key := range value.MapKeys() {
			element := reflect.New(value.Type().Elem()).Elem()
			element.Set(value.MapIndex(key))
			err = cmp.Or(err, expand(element))
			value.SetMapIndex(key, element)
		}
	default:
	}
	return err
}

// Count is a whole number that is not negative. YAML's own would take 1.5 for 1.
type Count int

// UnmarshalYAML implements [yaml.Unmarshaler].
func (c *Count) UnmarshalYAML(node *yaml.Node) error {
	const largest = 1_000_000_000
	value, err := strconv.Atoi(node.Value)
	if err != nil || value < 0 || value > largest {
		return &yaml.TypeError{Errors: []string{fmt.Sprintf("line %d: cannot unmarshal this into int", node.Line)}}
	}
	*c = Count(value)
	return nil
}

func (c *Count) or(otherwise int) int {
	if c == nil {
		return otherwise
	}
	return int(*c)
}
