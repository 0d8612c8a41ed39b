package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// These constants describe bbolt's file format, version 2, which is in the machine's byte order.
const (
	metaPages        = 2
	pageHeaderSize   = 16
	pageFlagsAt      = 8  // A uint16 in a page's header.
	pageCountAt      = 10 // A uint16 in a page's header.
	metaFreelistAt   = 48 // A uint64 in a meta page: the freelist's first page.
	freelistPageFlag = 0x10
	// longFreelist as a page's count means that the true count comes first in the list.
	longFreelist = 0xFFFF
	noFreelist   = math.MaxUint64
)

// A snapshot is an open read transaction, with the pages that it does not use.
// No commit overwrites any of its other pages while it is open.
type snapshot struct {
	tx    *Tx
	meta  []byte   // meta holds the two meta pages of a file that ends with this transaction.
	pages int      // pages is the length of that file.
	free  []uint64 // free is sorted.
}

// newSnapshot describes tx, whose store is in file.
func newSnapshot(tx *Tx, file io.ReaderAt, pageSize int) (*snapshot, error) {
	meta, err := readMetaPages(tx, pageSize)
	if err != nil {
		return nil, err
	}
	s := &snapshot{tx: tx, meta: meta, pages: int(tx.Size()) / pageSize}
	first := firstFreelistPage(meta)
	if first >= uint64(s.pages) {
		return nil, errors.New("the last commit did not list the free pages")
	}
	offset := int64(first) * int64(pageSize)
	free, err := readFreelist(io.NewSectionReader(file, offset, tx.Size()-offset), s.pages)
	if err != nil {
		return nil, fmt.Errorf("read the freelist: %w", err)
	}
	s.free = free
	return s, nil
}

// readMetaPages returns the meta pages of tx. bbolt shows them only as the start of a copy, so that is cut off after them.
func readMetaPages(tx *Tx, pageSize int) ([]byte, error) {
	start := &prefixWriter{limit: metaPages * pageSize}
	_, err := tx.WriteTo(start)
	if len(start.data) < start.limit {
		return nil, fmt.Errorf("read the meta pages: %w", err)
	}
	return start.data, nil
}

// firstFreelistPage returns where a meta page says that the freelist starts, or noFreelist.
func firstFreelistPage(meta []byte) uint64 { return binary.NativeEndian.Uint64(meta[metaFreelistAt:]) }

// uses reports whether a page belongs to the snapshot.
func (s *snapshot) uses(page int) bool {
	_, isFree := slices.BinarySearch(s.free, uint64(page))
	return !isFree
}

// readFreelist reads the freelist of a store that is so many pages long.
func readFreelist(list io.Reader, pages int) ([]uint64, error) {
	header := make([]byte, pageHeaderSize)
	if _, err := io.ReadFull(list, header); err != nil {
		return nil, err
	}
	if binary.NativeEndian.Uint16(header[pageFlagsAt:]) != freelistPageFlag {
		return nil, damaged("another page is in its place")
	}
	count := uint64(binary.NativeEndian.Uint16(header[pageCountAt:]))
	if count == longFreelist {
		if err := binary.Read(list, binary.NativeEndian, &count); err != nil {
			return nil, err
		}
	}
	if count > uint64(pages) {
		return nil, damaged("it is longer than the store")
	}
	free := make([]uint64, count)
	if err := binary.Read(list, binary.NativeEndian, free); err != nil {
		return nil, err
	}
	if !slices.IsSorted(free) || count > 0 && free[count-1] >= uint64(pages) {
		return nil, damaged("it names wrong pages")
	}
	return free, nil
}

// A prefixWriter keeps the first bytes that it is given, and fails once it has them.
type prefixWriter struct {
	limit int
	data  []byte
}

func (w *prefixWriter) Write(p []byte) (int, error) {
	w.data = append(w.data, p[:min(len(p), w.limit-len(w.data))]...)
	if len(w.data) == w.limit {
		return 0, io.ErrShortWrite
	}
	return len(p), nil
}
