// Package upstream reaches the MCP server that a command line names, over stdio
// or HTTP. See [Target].
package upstream
