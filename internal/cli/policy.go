package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookline-dev/hookline/internal/strictjson"
	"github.com/hookline-dev/hookline/wire"
)

const maxPolicyMiB = 8

type policyCommand struct {
	Connection
	Apply  policyApply  `cmd:"" aliases:"put" help:"Create or replace a policy from a YAML or JSON file." example:"hookline policy apply strict.yaml\nhookline policy apply ours.yaml --name default"`
	List   policyList   `cmd:"" aliases:"ls" help:"List policies." example:"hookline policy list"`
	Get    policyGet    `cmd:"" aliases:"show" help:"Print a policy as YAML that apply takes." example:"hookline policy get default --effective"`
	Delete policyDelete `cmd:"" aliases:"remove,rm" help:"Delete a policy that nothing uses." example:"hookline policy delete strict"`
}

type policyApply struct {
	File  string `arg:"" help:"The file, or - for standard input."`
	Name  string `placeholder:"NAME" help:"The default is the name field, or else the file's name without its extension."`
	Force bool   `help:"Apply it even if that breaks existing receivers."`
}

func (c *policyApply) Run(ctx context.Context, r *remote) error {
	text, err := r.readText(ctx, c.File, maxPolicyMiB)
	if err != nil {
		return err
	}
	policy, err := parsePolicy(text)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	name := cmp.Or(c.Name, gjson.ParseBytes(policy["name"]).String(), strings.TrimSuffix(filepath.Base(c.File), filepath.Ext(c.File)))
	if name == "-" {
		return errors.New("name the policy with --name")
	}
	if policy, err = r.api.PutPolicy(ctx, name, policy, c.Force); err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	return r.report(policy, "Applied policy %s.", name)
}

func parsePolicy(text []byte) (policy wire.Policy, err error) {
	if !json.Valid(text) {
		if text, err = yamlToJSON(text); err != nil {
			return nil, err
		}
	}
	if !gjson.ParseBytes(text).IsObject() {
		return nil, errors.New("a policy is a map of fields, such as 'timeout: 10s'")
	}
	err = strictjson.Decode(text, &policy)
	return policy, err
}

type policyList struct{ Paging }

func (c *policyList) Run(ctx context.Context, r *remote) error {
	const columns = "name extends effective.api effective.timeout effective.retention effective.retryDelays"
	return list(r, c.Paging, columns, func(page wire.Page) (wire.List[wire.Policy], error) { return r.api.ListPolicies(ctx, page) })
}

type policyGet struct {
	Name      string `arg:"" help:"The policy."`
	Effective bool   `help:"Print every value in force, and not only what it sets itself."`
}

func (c *policyGet) Run(ctx context.Context, r *remote) error {
	policy, err := r.api.GetPolicy(ctx, c.Name)
	if err != nil {
		return err
	}
	var shown any = policy
	if c.Effective {
		shown = policy["effective"]
	}
	if r.json {
		return r.printJSON(shown)
	}
	delete(policy, "effective")
	delete(policy, "name") // a copy saved under another name must not replace this policy
	object, err := asJSON(shown)
	if err != nil {
		return err
	}
	text, err := jsonToYAML(object)
	if err != nil {
		return err
	}
	return r.printLines(text)
}

type policyDelete struct {
	Name string `arg:"" help:"The policy."`
}

func (c *policyDelete) Run(ctx context.Context, r *remote) error {
	return r.deleted("policy", c.Name, r.api.DeletePolicy(ctx, c.Name))
}
