package roster

import "testing"

func FuzzAFileIsReadOrRefused(f *testing.F) {
	f.Add([]byte("\ufeffName;Team;Daily limit\r\nci;build;\"5,00\"\r\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		if roster, err := Read(file); roster == nil && err == nil {
			t.Error("neither a roster nor a reason")
		}
	})
}
