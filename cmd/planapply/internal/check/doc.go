// Package check holds the commands that judge the tools of any MCP server.
// They need no store.
package check
