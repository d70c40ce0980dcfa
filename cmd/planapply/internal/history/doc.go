// Package history holds the commands that look back: at the audit trail, the
// use of budgets and how often people were asked.
package history
