package slack_test

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/planapply/planapply/approval"
	"github.com/planapply/planapply/approval/slack"
	"github.com/planapply/planapply/risk"
)

func Example() {
	ctx := context.Background()
	gate, err := approval.New(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()

	reviewers := map[[2]string]approval.Principal{
		{"T0123ABCD", "U04SAM1234"}: {ID: "sam", Roles: []string{"finance"}},
		{"T0123ABCD", "U04KIM5678"}: {ID: "kim", Roles: []string{"finance"}},
	}
	app, err := slack.New(ctx, gate, slack.Options{
		Token:         os.Getenv("SLACK_BOT_TOKEN"),
		SigningSecret: os.Getenv("SLACK_SIGNING_SECRET"),
		Channels:      map[string]string{"": "C0123ABCD"}, // By tenant.
		Reviewer: func(_ context.Context, team, user string) (approval.Principal, error) {
			return reviewers[[2]string{team, user}], nil // Anyone else gets the zero value, and may not.
		},
		ReviewURL: "https://tools.example.com/review",
		MaxRisk:   risk.High,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer app.Close()
	mux.Handle("/slack", app)

	log.Print(http.ListenAndServe("localhost:8080", mux))
}
