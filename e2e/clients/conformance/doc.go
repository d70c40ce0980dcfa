// Package conformance runs MCP's official conformance suite against go-sdk's
// reference server, with and without a gate. It needs Node.js 22.19 or later,
// and npm ci in the folder above. With an older Node.js it is skipped, unless
// PLANAPPLY_REQUIRE_CONFORMANCE is set.
package conformance
