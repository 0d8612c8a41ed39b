package app

// Version is set by the Makefile.
var Version = "dev"
