// Package drill holds the slow tests that break the real binary under load, and
// print their figures. They are built only with the tag drill: run "make drill".
package drill
