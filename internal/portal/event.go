package portal

import (
	"net/url"

	"github.com/hookline-dev/hookline/internal/manage"
	"github.com/hookline-dev/hookline/internal/webhook"
	"github.com/hookline-dev/hookline/wire"
)

func (p *portal) events(v *visit) (answer, error) {
	ctx := v.Context()
	if err := v.Call.MayReadEvents(); err != nil {
		return nil, err
	}
	if id := v.text("id"); id != "" {
		_, err := p.manage.Event(ctx, v.Call, id)
		return redirect(v.Base + "events/" + url.PathEscape(id)), err
	}
	list, err := p.manage.Events(ctx, v.Call, wire.EventQuery{Page: v.listPage(), Type: v.text("type"), ProfileID: v.text("profileId")})
	return v.page("events", "events", "Events", list), err
}

type eventPage struct {
	*webhook.Event
	Body       []byte
	Deliveries []wire.EventDelivery
	URLs       map[string]string // by endpoint id
}

func (p *portal) event(v *visit) (answer, error) {
	if err := v.Call.MayReadEvents(); err != nil {
		return nil, err
	}
	event, err := p.manage.Event(v.Context(), v.Call, v.id())
	if err != nil {
		return nil, err
	}
	deliveries, err := p.manage.EventDeliveries(v.Context(), v.Call, v.id())
	data := eventPage{event, event.AppendBody(nil), deliveries.Data, map[string]string{}}
	for _, e := range p.manage.EndpointSummaries(v.Call) {
		data.URLs[e.ID] = e.URL
	}
	return v.page("events", "event", event.Type, data), err
}

type attemptPage struct {
	manage.Exchange
	Endpoint wire.Endpoint
}

func (p *portal) attempt(v *visit) (answer, error) {
	e, err := p.findEndpoint(v)
	if err != nil {
		return nil, err
	}
	exchange, err := p.manage.Exchange(v.Context(), v.Call, v.id(), v.PathValue("of"))
	return v.page("endpoints", "attempt", "Attempt", attemptPage{exchange, e}), err
}

func (p *portal) eventTypes(v *visit) (answer, error) {
	return v.page("types", "types", "Event types", p.manage.EventTypes(v.Call).Data), nil
}
