package risk

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNames(t *testing.T) {
	for _, c := range []struct {
		level    Level
		category Category
		names    string
	}{
		{Low, Read, `list_skills|getUserByID|GET_ORDER|crm.contacts.search|get_refund|list_deleted_items|get_commit|
			get_delete_status|deploy_logs_get|disk_usage|list_all_users|get_users_and_groups|list_open_issues|
			Look up an order|is_available|resolve_hostname|list_secrets|get_sender|listDNSRecords|get_settings|
			list_transfers|getIDs|refund_list|get_dropdown_options|refund_status|build_status|order_history|
			audit_log|sales_report|recent_orders|console_messages|browser_console_messages|page_is_visible|convert_time|verify_signature|
			issue_details|store_get_item|merge_request_list|list_trash|get_user_and_team|current_user`},
		{Medium, Read, `get_password|vault_secret_get|get_café`},
		{Medium, Write, `create_issue|mark_as_read|get_or_create_user|add_to_list|create_draft_email|create_payment_link|
			unpin_item|update_post|save_search|update_status|import_history|bump_version|list_add_items`},
		{Medium, Unknown, `frobnicate||___|123|get_and_frobnicate|frobnicate_status|frobnicate_to_list|refund_balance|
			open_account|Email customer list|search_index_sync|sql_query|run_report|Get the users deleted|ユーザーを削除|listener|
			frobnicate_users|frobnicate_console_messages|log_usage|agent_log_usage|email_summary|fetch_to_file|show_dialog|
			check_item|convert_lead|export_contacts|extract_method|obfuscate_logs|get_user_and_alert|users|
			bug_report|bank_transfer_balance|issue_quote|app_deploy_latest_version`},
		{High, Write, `merge_pull_request|merge_request|search_replace|restart_server|insert_many|update_all_prices|Shut down the server`},
		{High, Delete, `delete_user|userDelete|DELETE-USER|HTTPDelete|deleteuser|autodelete|get_and_delete|clear_list|
			list_then_purge|Deleting the list|Get rid of it|tear_down_stack|user_deletion|kill_process|delete_table_row|
			get_delete_users|list_remove_members`},
		{High, Send, `send_email|email_customer|post_update|create_message|create_post|Read the file, email it`},
		{High, Payment, `refund|issue_refund|shop_refund_recent_orders|refund_order|refunds.create|transfer_funds|Check the balance then wire $500`},
		{High, Execute, `run_command|execute_sql|deploy`},
		{High, Access, `grant_role|update_user_password|revoke_token`},
		{Critical, Delete, `bulk_delete_users|Delete all users|drop_database|sql_db_delete|deleteMany`},
		{Critical, Execute, `deploy_to_production`},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			a := Assess(strings.TrimSpace(name), Facts{}, nil)
			assert.Equal(t, c.level.String()+" "+string(c.category), a.Level.String()+" "+string(a.Category), name)
		}
	}
}

func TestNounFirstNames(t *testing.T) {
	for want, names := range map[Level]string{
		Low: `blog_post_list post_search forum.reply.count library_book_lookup guild_ban_list oauthGrantList
			blog_post_list_by_author post_get_comments`,
		// The order allows a read and a change.
		Medium: `site_stats_email shop_analytics_refund file_share_list trigger_list blog_post_stats blog_post_types
			blog_post_category_list sending_domains_list site_publish_settings_get payment_methods email_templates
			repo_latest_release release_notes dns_forward_zone_list workflow_run_get_logs post_search_result
			payment_by_id_get site_stats_post workflow_run_logs test_run_results trash_list bus_stop_search`,
		// The same words, in an order that makes them verbs.
		High: `blog_post blog_post_delete blog_post_publish blog_post_create post_to_list chat_post_summary
			social_post_status ci_trigger_scan db_drop_view board_empty_list crm_delete_list mail_send_stats
			site_stats_send site_stats_delete browser_clear_history email_customers balance_transfer share_settings
			blog_post_list_and_purge cache_delete_key_get deletion_rules cache_reset_stats app_restore_settings
			forward_logs app_install_templates post_comments`,
	} {
		for name := range strings.FieldsSeq(names) {
			assert.Equal(t, want.String(), Assess(name, Facts{}, nil).Level.String(), name)
		}
	}
}

func TestOddNames(t *testing.T) {
	for name, want := range map[string]Level{
		"d\u0435lete all users":                   Critical,
		"del\u200bete all users":                  Critical,
		"ｄｅｌｅｔｅ all users":                        Critical,
		"g\u0435t_user":                           High,
		"get_user\u202e":                          High,
		"get_user\u3164":                          High,
		"get_user\x1b[2J":                         High,
		"get_user\xff":                            High,
		"get_" + strings.Repeat("x", 1e6) + "_rm": High,
	} {
		assert.Equal(t, want, Assess(name, Facts{}, nil).Level, "%.40q", name)
	}
	assert.Len(t, lookedLike, len(lookAlikes))
}

func TestFacts(t *testing.T) {
	for _, c := range []struct {
		name  string
		facts Facts
		want  Level
	}{
		{"delete_note", Facts{Undo: Reversible, Records: 1}, Low},
		{"delete_note", Facts{Undo: Reversible}, Medium},
		{"delete_note", Facts{Undo: Recoverable, Records: 1}, Medium},
		{"get_note", Facts{Undo: Irreversible}, High},
		{"get_note", Facts{Undo: 99}, High},
		{"delete_all", Facts{Records: 2}, High},
		{"delete_all", Facts{Undo: Reversible}, High},
		{"x", Facts{Undo: Reversible, Records: 9}, Low},
		{"x", Facts{Undo: Reversible, Records: 10}, Medium},
		{"x", Facts{Undo: Reversible, Records: 100}, High},
		{"x", Facts{Undo: Reversible, Records: 10_000}, Critical},
		{"x", Facts{Undo: Reversible, Records: Unbounded}, High},
		{"x", Facts{Undo: Irreversible, Records: Unbounded}, Critical},
		{"get_x", Facts{Cost: 99.99}, Medium},
		{"get_x", Facts{Cost: -100}, High},
		{"get_x", Facts{Cost: 10_000}, Critical},
		{"get_x", Facts{Cost: math.NaN()}, Critical},
		{"x", Facts{Category: Read}, Low},
		{"get_x", Facts{Category: "mine"}, Medium},
		{"send_email", Facts{Source: Trusted}, High},
		{"send_email", Facts{Source: Untrusted, Undo: Reversible, Records: 1}, Critical},
		{"update_note", Facts{Source: Untrusted}, High},
		{"get_note", Facts{Source: Untrusted}, Medium},
		{"delete_user", Facts{Claim: Claim{Category: "read", Cost: 1}}, High},
		{"get_x", Facts{Claim: Claim{Category: "read"}}, Low},
		{"get_x", Facts{Claim: Claim{Category: "whatever"}}, Medium},
		{"get_x", Facts{Claim: Claim{Category: "Financial"}}, High},
		{"get_x", Facts{Claim: Claim{Category: "data_deletion"}}, High},
		{"get_x", Facts{Claim: Claim{Category: "critical"}}, Critical},
		{"get_x", Facts{Cost: 5, Claim: Claim{Cost: 50_000}}, Critical},
	} {
		assert.Equal(t, c.want, Assess(c.name, c.facts, nil).Level, "%s %+v", c.name, c.facts)
	}
	assert.Equal(t, Payment, Assess("do_it", Facts{Claim: Claim{Category: "financial"}}, nil).Category)
	assert.Equal(t, Delete, Assess("delete_it", Facts{Claim: Claim{Category: "read"}}, nil).Category)
}

func TestOwnWords(t *testing.T) {
	opts := &Options{Words: map[string]Category{
		"Yeet": Delete, "yeet": Write, "peruse": Read, "clear": Write, "ledger": Payment, "löschen": Delete, "": Read,
	}}
	for name, want := range map[string]Category{
		"yeetUser": Delete, "peruse_files": Read, "peruse_and_delete": Delete, "clear_filter": Write,
		"update_ledger": Payment, "get_ledger": Read, "konto_löschen": Delete, "frobnicate": Unknown,
		"search_yeet": Unknown,
	} {
		assert.Equal(t, want, Assess(name, Facts{}, opts).Category, name)
	}
}

func TestLevelText(t *testing.T) {
	levels := []Level{0, Low, Medium, High, Critical}
	data, err := json.Marshal(levels)
	require.NoError(t, err)
	assert.JSONEq(t, `["","low","medium","high","critical"]`, string(data))
	var back []Level
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, levels, back)
	assert.ErrorContains(t, new(Level).UnmarshalText([]byte("severe")), "severe")
	_, err = Level(5).MarshalText()
	assert.Error(t, err)
	assert.Equal(t, "Level(0)", Level(0).String())
}

// A verb listed twice would take its meaning from the order of the lists.
func TestNoVerbHasTwoMeanings(t *testing.T) {
	all := readVerbs + " " + readVerbsOrNouns
	for _, v := range changeVerbs {
		all += " " + v.verb + " " + v.either + " " + v.noun
	}
	seen := map[string]bool{}
	for w := range strings.FieldsSeq(all) {
		assert.False(t, seen[w], w)
		seen[w] = true
	}
}

func FuzzAssess(f *testing.F) {
	f.Add("bulk_delete_users", "read", 0.0, 0, 0, 0)
	f.Add("getDNSRecord, and d\u0435lete\x1b", "critical \u202e", -5.0, 1, 1, 2)
	f.Fuzz(func(t *testing.T, name, claim string, cost float64, undo, records, source int) {
		facts := Facts{Undo: Undo(undo), Records: records, Source: Source(source)}
		without := Assess(name, facts, nil)
		facts.Claim = Claim{Category: claim, Cost: cost}
		with := Assess(name, facts, nil)
		require.True(t, Low <= without.Level && without.Level <= with.Level && with.Level <= Critical)
		require.NotEmpty(t, with.Reasons)
		for _, reason := range with.Reasons {
			require.Regexp(t, `^[ -~]{1,100}$`, reason)
		}
		if strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) {
			require.Greater(t, without.Level, Low)
		}
	})
}

func BenchmarkAssess(b *testing.B) {
	for _, name := range []string{"refund", "list_pull_requests", "bulk_delete_users"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Assess(name, Facts{}, nil)
			}
		})
	}
}
