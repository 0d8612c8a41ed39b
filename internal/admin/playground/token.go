package playground

import (
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"strings"

	"launchpad/internal/base/problem"
	"launchpad/internal/gateway"
	"launchpad/internal/gateway/stage/optimize"
	"launchpad/meter"
)

// Choice is what the user made of a proposal.
type Choice struct {
	Token     string `json:"token"`
	Optimized string `json:"optimized" doc:"The proposal's own."`
	Run       string `json:"run" enum:"original,optimized"`
}

// A token stands in for a stored proposal. It has what the receipt will say of
// the rewrite, signed together with the request and the proposed text.
type token struct {
	Outcome meter.OptimizationOutcome
	Work    meter.Rewrite
}

func (p *Playground) sign(in gateway.Incoming, claims, optimized string) string {
	return p.hashKey.Hash("playground proposal", claims, string(in.Body), optimized)
}

func (p *Playground) issue(in gateway.Incoming, proposal Proposal) string {
	// A token is plain data, which cannot fail to marshal.
	data, _ := json.Marshal(token{proposal.Outcome, proposal.Work})
	claims := base64.RawURLEncoding.EncodeToString(data)
	return claims + "." + p.sign(in, claims, proposal.Text)
}

func (p *Playground) redeem(in gateway.Incoming, run Run) (*optimize.Proposal, error) {
	claims, signature, _ := strings.Cut(run.Choice.Token, ".")
	if !run.optimizes() || subtle.ConstantTimeCompare([]byte(signature), []byte(p.sign(in, claims, run.Choice.Optimized))) != 1 {
		return nil, problem.Conflict("proposal", "was made for another request or text; optimize the prompt again, or run it without one")
	}
	var t token
	// The signature shows that issue encoded the claims.
	data, _ := base64.RawURLEncoding.DecodeString(claims)
	if err := json.Unmarshal(data, &t); err != nil {
		return nil, err
	}
	if t.Outcome == meter.Optimized && run.Choice.Run != "optimized" {
		t.Outcome = meter.RewriteDeclined
	}
	return &optimize.Proposal{Outcome: t.Outcome, Text: run.Choice.Optimized, Rewrite: t.Work}, nil
}
