package check

// listingHelp ends the help of each command that lists a server's tools.
const listingHelp = `

It lists the server's tools and calls none. A server may list other tools to a
client that can show forms, so it connects twice, as each kind of client.

A COMMAND is started twice and gets your environment. Its log is shown only if
it fails. A URL is reached over streamable HTTP, or else SSE. Credentials go only
over https or to loopback, and no redirect to another origin is followed.`
