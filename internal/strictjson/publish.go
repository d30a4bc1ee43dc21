package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/hookline-dev/hookline/wire"
)

// Publish reads one event. Its Data is a slice of text, and may be any JSON: repeated names and lone surrogate
// escapes there are the publisher's own business.
func Publish(text []byte) (event wire.Publish, err error) {
	err = scan(text, func(s *scanner) error {
		fault, err := s.event(&event)
		if err == nil && fault != nil {
			return fault
		}
		return err
	})
	return event, err
}

// Batch reads {"events": […]}. faults[i] says what is wrong with events[i], if anything.
func Batch(text []byte) (events []wire.Publish, faults []*wire.Error, err error) {
	err = scan(text, func(s *scanner) error {
		seen := false
		return s.object(func(name []byte) error {
			switch {
			case string(name) != "events":
				return refuse(string(name), unknown(reflect.TypeFor[wire.Batch]()))
			case seen:
				return refuse("events", repeated)
			}
			seen = true
			return s.within('[', "events", "a list", func() error {
				if len(events) == wire.MaxBatchEvents {
					tooMany := refuse("events", fmt.Errorf("holds more than %d events: split the batch", wire.MaxBatchEvents))
					tooMany.Details.Limit = wire.MaxBatchEvents
					return tooMany
				}
				events = append(events, wire.Publish{})
				fault, err := s.event(&events[len(events)-1])
				faults = append(faults, fault)
				return err
			})
		})
	})
	return events, faults, err
}

// scanner walks a body once, without copying or building the payloads in it.
type scanner struct {
	dec    jsontext.Decoder
	source bytes.Buffer
	text   []byte
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func scan(text []byte, read func(*scanner) error) error {
	text, err := clean(text)
	if err != nil {
		return err
	}
	s, _ := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.text, s.source = text, *bytes.NewBuffer(text)
	s.dec.Reset(&s.source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err = read(s); err == nil {
		if _, err = s.dec.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
		return invalid("", "the body goes on after its JSON object: send one object, and several events as a batch")
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal
	}
	return explain(err)
}

// within calls each for every element between the bracket open and its partner.
func (s *scanner) within(open jsontext.Kind, field, kind string, each func() error) error {
	token, err := s.dec.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != open {
		return refuse(field, reason("must be "+kind))
	}
	for next := s.dec.PeekKind(); next != '}' && next != ']'; next = s.dec.PeekKind() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = s.dec.ReadToken()
	return err
}

func (s *scanner) object(member func(name []byte) error) error {
	return s.within('{', "", "a JSON object", func() error {
		name, err := s.value()
		if err != nil {
			return err
		}
		return member(unquote(name))
	})
}

// value gives the next value as a slice of the body.
func (s *scanner) value() ([]byte, error) {
	value, err := s.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(s.dec.InputOffset())
	return s.text[end-len(value) : end : end], nil
}

func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // a lone surrogate becomes U+FFFD
	return text
}

var eventFields = []string{"type", "data", "id", "profileId", "at", "orderingKey", "workspace"}

// event reads one event to its end. A fault is that event's alone; an error spoils the whole body.
func (s *scanner) event(e *wire.Publish) (fault *wire.Error, err error) {
	if s.dec.PeekKind() != '{' {
		return invalid("", "an event must be a JSON object with type and data"), s.dec.SkipValue()
	}
	var seen uint
	err = s.object(func(name []byte) error {
		value, err := s.value()
		if err != nil || fault != nil {
			return err
		}
		switch i := slices.Index(eventFields, string(name)); {
		case i < 0:
			fault = refuse(string(name), unknown(reflect.TypeFor[wire.Publish]()))
		case seen&(1<<i) != 0:
			fault = refuse(eventFields[i], repeated)
		default:
			seen |= 1 << i
			fault = setField(e, eventFields[i], value)
		}
		return nil
	})
	return fault, err
}

func setField(e *wire.Publish, name string, value []byte) *wire.Error {
	var target *string
	switch name {
	case "data":
		if e.Data = value; tooDeep(value) {
			return nestingError(name)
		}
		return nil
	case "at":
		if err := parseTime(value, &e.At); err != nil {
			return refuse(name, err)
		}
		return nil
	case "type":
		target = &e.Type
	case "id":
		target = &e.ID
	case "profileId":
		target = &e.ProfileID
	case "orderingKey":
		target = &e.OrderingKey
	default:
		target = &e.Workspace
	}
	switch {
	case value[0] == 'n':
	case value[0] != '"':
		return refuse(name, reason("must be a string"))
	case len(value) == len(`""`) && name != "orderingKey":
		// An empty id, profile or workspace is a slip that would misroute or double the event.
		return refuse(name, reason("is empty: give a value or leave it out"))
	default:
		*target = string(unquote(value))
	}
	return nil
}
