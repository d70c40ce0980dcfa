package desk

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"
)

// Merge yields the values of sources, which are each in order, as one stream in
// that order. It holds one value of each, and ends with the first error.
func Merge[T any](sources []iter.Seq2[T, error], order func(a, b T) int) iter.Seq2[T, error] {
	type cursor struct {
		head T
		next func() (T, error, bool)
	}
	return func(yield func(T, error) bool) {
		var open []cursor
		// advance puts a source's next value among the open ones, if it has one.
		advance := func(next func() (T, error, bool)) (ok bool) {
			head, err, more := next()
			if err != nil {
				yield(head, err)
				return false
			}
			if more {
				open = append(open, cursor{head, next})
			}
			return true
		}
		for _, source := range sources {
			next, stop := iter.Pull2(source)
			defer stop()
			if !advance(next) {
				return
			}
		}
		for len(open) > 0 {
			slices.SortStableFunc(open, func(a, b cursor) int { return order(a.head, b.head) })
			first := open[0]
			open = slices.Delete(open, 0, 1)
			if !yield(first.head, nil) || !advance(first.next) {
				return
			}
		}
	}
}

// Follow hands use what each server's stream yields, for servers that appear
// later too, until ctx ends or something fails. The end of ctx is no error.
func Follow[T any](ctx context.Context, d *Desk, stream func(context.Context, Server) iter.Seq2[T, error], use func(Server, T) error) error {
	type item struct {
		from  Server
		value T
		err   error
	}
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	items := make(chan item)
	startReading := func(servers []Server) {
		for _, srv := range servers {
			readers.Go(func() {
				for value, err := range stream(ctx, srv) {
					select {
					case items <- item{srv, value, err}:
					case <-ctx.Done():
						return
					}
				}
			})
		}
	}
	startReading(d.Servers)

	lookForServers := time.NewTicker(time.Second)
	defer lookForServers.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
		case <-lookForServers.C:
			var added []Server
			added, err = d.Attach(ctx)
			startReading(added)
		case next := <-items:
			err = next.err
			if err == nil {
				err = use(next.from, next.value)
			}
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
