package origins

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/approval/internal/kv"
	"github.com/planapply/planapply/approval/store"
	"github.com/planapply/planapply/internal/originlog"
)

// BenchmarkRecord takes results like those of bench, each into an empty store.
func BenchmarkRecord(b *testing.B) {
	const paragraph = "Thank you for the quick answer. The chair came on Tuesday, but one of its legs is loose, and I would " +
		"rather have it repaired than send it back. Could somebody call before they come? I am at home most mornings.\n\n"
	for _, c := range []struct{ kind, open, item, closing string }{
		{kind: "article", item: strings.Repeat(paragraph, 20) + "See https://news.example/story/%[1]d, or write to desk%[1]d@news.example.\n\n"},
		{kind: "mail", item: "From: Sam Lee <sam.lee%[1]d@customer.example>\nDate: 14 March 2026, 09:30\nSubject: The armchair\n\n" +
			strings.Repeat(paragraph, 4) + "There are 2 photos at https://photos.example/album/%[1]d, and my number is +44 7700 9%05[1]d.\n\n"},
		{kind: "records", open: "[", closing: "{}]", item: `{"id":"%[1]d","from":"sam.lee%[1]d@customer.example","at":"2026-03-14T09:30:00Z",` +
			`"link":"https://desk.example/tickets/%[1]d","subject":"One leg of the armchair is loose"},`},
	} {
		for _, size := range []int{100_000, 1_000_000, 10_000_000} {
			b.Run(fmt.Sprintf("%s/%dkB", c.kind, size/1000), func(b *testing.B) {
				var items strings.Builder
				for i := 1; items.Len() < size; i++ {
					fmt.Fprintf(&items, c.item, i)
				}
				read := result("", c.open+items.String()+c.closing, originlog.Reading{})
				clock, err := kv.NewClock(b.Context(), store.NewMemory(nil), time.Now)
				require.NoError(b, err)
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					space := &kv.Space{Store: store.NewMemory(nil), Keys: kv.NewKeys("shop"), Clock: clock}
					require.NoError(b, New(space, [][]byte{[]byte("first")}).Record(b.Context(), read))
				}
			})
		}
	}
}
