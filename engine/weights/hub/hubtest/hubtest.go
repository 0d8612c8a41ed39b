// Package hubtest is a fake Hugging Face hub, for tests only.
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Repos maps org/repo to file names to contents. Any other repository is refused.
type Repos map[string]map[string]string

const commit = "0123456789abcdef0123456789abcdef01234567"

// Serve points HF_ENDPOINT at h until the test ends.
func Serve(t testing.TB, h http.Handler) *httptest.Server {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
	t.Setenv("HF_TOKEN", "")
	return server
}

func (repos Repos) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for repo, files := range repos {
		if name, ok := strings.CutPrefix(r.URL.Path, "/"+repo+"/resolve/"+commit+"/"); ok {
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(files[name]))
			return
		}
		switch strings.TrimPrefix(r.URL.Path, "/api/models/"+repo) {
		case "/revision/main":
			_, _ = fmt.Fprintf(w, `{"sha":%q}`, commit)
			return
		case "/tree/" + commit:
			listOne(w, r, files)
			return
		}
	}
	w.WriteHeader(http.StatusForbidden)
}

// listOne lists one file a page, so that every pull has to follow links.
func listOne(w http.ResponseWriter, r *http.Request, files map[string]string) {
	i, _ := strconv.Atoi(r.FormValue("cursor"))
	if i+1 < len(files) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?cursor=%d>; rel="next"`, r.Host, r.URL.Path, i+1))
	}
	name := slices.Sorted(maps.Keys(files))[i]
	content := files[name]
	entry := map[string]any{"type": "file", "path": name, "size": len(content)}
	if strings.HasSuffix(name, ".json") {
		entry["oid"] = fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
	} else {
		entry["lfs"] = map[string]any{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
	}
	_ = json.NewEncoder(w).Encode([]any{entry})
}
