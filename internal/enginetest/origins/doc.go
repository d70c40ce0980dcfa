// Package origins tests, through real MCP clients, that a value which a model
// read needs a person. Its scenarios give the figures in docs/origins.md.
package origins
