package budget

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"
)

func TestGreedyClientsLeaveRoomForAnother(t *testing.T) {
	b := New(2048 << 20)
	for i := range 6 {
		greedy := b.Reserve(fmt.Sprint("greedy ", i))
		for greedy.Fits(greedy.size + 1<<20) {
			if err := greedy.Resize(greedy.size + 1<<20); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := b.Reserve("other").Resize(16 << 20); err != nil {
		t.Errorf("with %d MiB taken: %v", b.total>>20, err)
	}
}

func TestReservationsNeverPassTheLimitAndAllComeBack(t *testing.T) {
	const limit = 1 << 20
	random := rand.New(rand.NewPCG(1, 2))
	b := New(limit)
	var all []*Reservation
	for i := range 40 {
		all = append(all, b.Reserve(fmt.Sprint(i%7)))
	}
	for range 20_000 {
		r := all[random.IntN(len(all))]
		if err := r.Resize(random.Int64N(limit / 3)); err != nil && r.size != 0 {
			t.Fatalf("a refused reservation keeps %d bytes", r.size)
		}
		if b.total > limit || b.byClient[r.client] > limit/2 {
			t.Fatalf("%d bytes are reserved, %d by one client", b.total, b.byClient[r.client])
		}
	}
	for _, r := range all {
		r.Release()
	}
	if b.total != 0 || len(b.byClient) != 0 {
		t.Errorf("left: %d, %v", b.total, b.byClient)
	}
}

func TestReadAllReadsUpToItsLimitAndNoFurther(t *testing.T) {
	for _, size := range []int{0, 1, firstBuffer, firstBuffer + 1, usualBuffer, 3 * usualBuffer} {
		data := bytes.Repeat([]byte("abcdefg"), size/7+1)[:size]
		for _, limit := range []int{size, size + 1, 32 << 20} {
			r := New(64 << 20).Reserve("ci")
			got, err := r.ReadAll(iotest.HalfReader(bytes.NewReader(data)), limit)
			if err != nil || !bytes.Equal(got, data) || r.size != int64(size) {
				t.Errorf("%d bytes under a limit of %d: read %d, reserved %d, %v", size, limit, len(got), r.size, err)
			}
		}
		longer := bytes.NewReader(append(data, 'x'))
		if _, err := New(64<<20).Reserve("ci").ReadAll(longer, size); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a byte over %d: %v", size, err)
		}
	}
}

func TestReadAllReservesOnlyForWhatHasArrived(t *testing.T) {
	r := New(64 << 20).Reserve("ci")
	_, err := r.ReadAll(io.MultiReader(bytes.NewReader([]byte("{")), iotest.ErrReader(io.ErrUnexpectedEOF)), 32<<20)
	if !errors.Is(err, io.ErrUnexpectedEOF) || r.size != firstBuffer {
		t.Errorf("reserved %d bytes: %v", r.size, err)
	}
}
