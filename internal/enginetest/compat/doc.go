// Package compat holds what every later release must open, and tests that it
// still behaves. In testdata:
//
//	v1           a SQLite file and a PostgreSQL dump of format 1, with a request in every state
//	v2           the same of format 2, with a further server for each scene in the scene_* files
//	v2-upgraded  v1 after an upgrade and an erasure
//	policy       a policy file of each version
package compat
