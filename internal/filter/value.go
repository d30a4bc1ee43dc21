package filter

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/tidwall/gjson"
)

// value gives a piece of JSON to CEL. Objects stay text until a field is asked for.
func value(json gjson.Result, b *budget) ref.Val {
	b.spend(stepCost)
	if json.IsObject() {
		return &object{json.Raw, b}
	}
	b.spend(len(json.Raw))
	switch json.Type {
	case gjson.String:
		return types.String(json.Str)
	case gjson.Number:
		return number(json)
	case gjson.True, gjson.False:
		return types.Bool(json.Bool())
	case gjson.JSON:
		var items []ref.Val
		for _, item := range json.ForEach {
			items = append(items, value(item, b))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	default:
		return types.NullValue
	}
}

// number keeps 64-bit integers exact.
func number(json gjson.Result) ref.Val {
	if !strings.ContainsAny(json.Raw, ".eE") {
		if n, err := strconv.ParseInt(json.Raw, 10, 64); err == nil {
			return types.Int(n)
		}
		if n, err := strconv.ParseUint(json.Raw, 10, 64); err == nil {
			return types.Uint(n)
		}
	}
	return types.Double(json.Num)
}

// object is a CEL map over the text of a JSON object.
type object struct {
	text   string
	budget *budget
}

var _ traits.Mapper = (*object)(nil)

// Find reads no further than the field.
func (o *object) Find(key ref.Val) (ref.Val, bool) {
	name, ok := key.(types.String)
	if !ok {
		return nil, false
	}
	field := gjson.Get(o.text, gjson.Escape(string(name)))
	if !field.Exists() {
		o.budget.spend(len(o.text))
		return nil, false
	}
	o.budget.spend(field.Index + len(field.Raw))
	return value(field, o.budget), true
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

// whole reads every field, for the rare expressions that count, walk or compare objects.
func (o *object) whole() traits.Mapper {
	o.budget.spend(len(o.text))
	fields := map[ref.Val]ref.Val{}
	for name, field := range gjson.Parse(o.text).ForEach {
		o.budget.spend(2 * stepCost)
		fields[types.String(name.Str)] = value(field, o.budget)
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, fields)
}

// Iterator follows the text's order, so that a loop always costs the same.
func (o *object) Iterator() traits.Iterator {
	o.budget.spend(len(o.text))
	var names []ref.Val
	for name := range gjson.Parse(o.text).ForEach {
		names = append(names, value(name, o.budget))
	}
	return types.NewRefValList(types.DefaultTypeAdapter, names).Iterator()
}

func (o *object) Type() ref.Type                              { return types.MapType }
func (o *object) Value() any                                  { return o }
func (o *object) Get(key ref.Val) ref.Val                     { return o.whole().Get(key) }
func (o *object) Size() ref.Val                               { return o.whole().Size() }
func (o *object) Equal(other ref.Val) ref.Val                 { return o.whole().Equal(other) }
func (o *object) ConvertToType(t ref.Type) ref.Val            { return o.whole().ConvertToType(t) }
func (o *object) ConvertToNative(t reflect.Type) (any, error) { return o.whole().ConvertToNative(t) }
