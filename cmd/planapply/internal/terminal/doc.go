// Package terminal lays out text, tables and JSON for a terminal or a pipe.
//
// All of the command's output goes through a [Printer], which escapes what an
// agent or a listed server may have written.
package terminal
