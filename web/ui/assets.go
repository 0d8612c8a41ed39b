package ui

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"sync"
)

// AssetPath is the URL path under which ServeAsset must be routed.
const AssetPath = "/assets/"

//go:embed assets
var assets embed.FS

// version changes with any asset, which lets browsers cache them for good.
var version = sync.OnceValue(func() string {
	sum := sha256.New()
	// Embedded files cannot fail to read.
	names, _ := fs.Glob(assets, "assets/*")
	for _, name := range names {
		data, _ := assets.ReadFile(name)
		sum.Write(data)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func asset(name string) string { return AssetPath + name + "?v=" + version() }

// ServeAsset serves the styles, the scripts and the icon.
func ServeAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == version() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "assets/"+path.Base(r.URL.Path))
}
