package client

import (
	"fmt"
	"iter"
	"net/url"
	"reflect"
	"time"

	"github.com/hookline-dev/hookline/wire"
)

// All walks the pages of a list, starting with the empty cursor. It stops after an error. A feed has no last page,
// so there the loop must break by itself.
func All[T any](page func(cursor string) (wire.List[T], error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := new(""); cursor != nil; {
			list, err := page(*cursor)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range list.Data {
				if !yield(item, nil) {
					return
				}
			}
			cursor = list.Next
		}
	}
}

// with adds the fields of a struct that have a query tag and are not zero.
func (r route) with(query any) route {
	values := url.Values{}
	fields := reflect.ValueOf(query)
	for _, field := range reflect.VisibleFields(fields.Type()) {
		name := field.Tag.Get("query")
		if name == "" || fields.FieldByIndex(field.Index).IsZero() {
			continue
		}
		switch value := fields.FieldByIndex(field.Index).Interface().(type) {
		case wire.Time:
			values.Set(name, value.UTC().Format(time.RFC3339Nano))
		default:
			values.Set(name, fmt.Sprint(value))
		}
	}
	if len(values) > 0 {
		r.path += "?" + values.Encode()
	}
	return r
}
