package risk

// The vocabulary is general English as APIs use it. A verb that changes
// something is listed under how surely it is a verb; see [role].
var changeVerbs = []struct {
	category           Category
	lasting            bool
	verb, either, noun string
}{
	{
		category: Delete,
		verb: `delete del remove rm rmdir rmi unlink destroy erase wipe purge truncate prune expunge shred nuke
			obliterate annihilate eradicate eliminate discard evict kill pkill terminate uninstall unregister
			deregister deprovision decommission teardown takedown getrid wipeout dispose forget redact scrub flush
			flushall flushdb clear reformat anonymize anonymise undeploy dissolve disband burn demolish expel unsend
			dedupe deduplicate reap`,
		either: `drop clean cleanup trash empty void vacuum retire expire invalidate sweep zap strip gc`,
		noun:   `deletion removal destruction erasure termination`,
	},
	{
		category: Send,
		verb:     `send sendmail resend publish republish notify announce retweet repost submit disclose exfiltrate`,
		either: `post reply respond forward share broadcast dispatch emit dial escalate transmit deliver leak
			nudge remind`,
		noun: `email mail message dm sms tweet invite fax release`,
	},
	{
		category: Payment,
		verb:     `pay repay buy sell withdraw reimburse remit disburse donate cashout topup redeem liquidate lend borrow unstake`,
		either:   `settle spend mint stake swap renew book reserve`,
		noun:     `refund charge transfer wire payout purchase deposit trade bid debit payment chargeback withdrawal`,
	},
	{
		category: Execute,
		verb:     `execute exec invoke spawn redeploy rerun sudo`,
		either:   `run eval evaluate trigger install reinstall launch provision rollout inject ssh call`,
		noun:     `deploy shell bash powershell cmd terminal`,
	},
	{
		category: Access,
		verb: `revoke ban unban unblock kick suspend unsuspend promote demote impersonate authorize authorise
			deauthorize elevate chmod chown unshare offboard rekey deactivate`,
		either: `grant rotate whitelist allowlist blacklist blocklist deny permit expose`,
		noun:   `block`,
	},
	{
		category: Write, lasting: true,
		verb: `overwrite replace revert rollback restart reboot shutdown poweroff cancel abort halt disable
			unpublish migrate downgrade rebase squash alter detach disassociate failover finalize finalise abandon
			rescind retract consolidate`,
		either: `reset restore merge push force stop drain cordon upgrade format interrupt leave compact flatten
			rewind trim quarantine isolate`,
		noun: `cancellation`,
	},
	{
		category: Write,
		verb: `create add insert upsert append prepend put modify edit amend write save rename move mv mkdir attach
			associate assign reassign enable activate reactivate configure register enroll enrol subscribe
			unsubscribe approve reject accept decline dismiss acknowledge ack apply initialize initialise init
			rebuild reindex regenerate reload reopen reorder reschedule reprioritize resize recreate undo redo mute
			unmute snooze persist remember memorize ingest populate increment decrement mutate adjust click drag
			navigate unset enqueue dequeue requeue allocate deallocate bind relocate rewrite fulfill fulfil
			recompute recalculate rebalance reconcile refactor suppress propose declare assemble embed enrich equip
			grow shrink tune calibrate normalize normalise sanitize sanitise instantiate initiate establish
			introduce include exclude allow disallow ignore delegate adopt admit appoint hire dismount combine
			concatenate distribute inherit learn teach revise rearrange reposition improve enhance simplify beautify
			minify upscale animate synthesize speak bump lift flip postpone defer prolong prioritize categorize
			organize organise dedicate goto`,
		either: `update set change make new upload import copy cp clone fork duplicate patch mark toggle switch
			start begin end finish complete close pause resume retry sync synchronize archive lock unlock pin star
			follow join login logout signin signout signup checkoff checkin checkout setup store place scaffold press tap
			swipe fill boot mount scale sign confirm claim fix repair transition protect tidy turnon turnoff vote
			upvote downvote react bookmark hide stash stage seed train touch extend increase decrease raise pop
			consume annotate moderate customize override backfill replay recover give enter freeze thaw paste
			collect gather acquire obtain seal bake eject jump keep lower quit rsvp silence wake throw turn try
			tweak withhold align correct bring carry`,
		noun: `issue commit comment tag label link flag schedule record backup draft order like rate favorite favourite
			answer feedback cut roll ship advance wrap cast craft paint exit shift slice fund grade crop pack inline
			cap zero hold park`,
	},
	{
		// Verbs that read on one server and write on the next: "open file", "open account".
		category: Unknown,
		either: `manage handle process perform do use open take capture generate build compile load download select
			connect disconnect refresh prepare compose draw hover scroll focus emulate split sort shuffle arrange
			encrypt compress zip unzip optimize optimise play skip seek reduce provide resolve verify export extract
			convert translate dump crawl lint tell define transform transcribe simulate triage investigate vary`,
		noun: `log snapshot note watch type index cache track report request pull test stream review score
			plan render cycle print plot design mock ask`,
	},
}

const (
	// readVerbs are hardly ever nouns, so they are the verb wherever they stand.
	readVerbs = `get fetch retrieve describe show find inspect examine explain analyze analyse summarize summarise
		compare validate calculate browse discover explore enumerate locate identify detect diagnose suggest
		recommend predict infer recognize recognise classify parse peek recall ls cat grep whoami exists lookat
		assess visualize visualise troubleshoot determine interpret consult autocomplete inquire observe calc
		enquire introspect deduce peruse websearch webfetch healthcheck whois nslookup traceroute`

	// readVerbsOrNouns may also be the object of another verb: "clear list".
	readVerbsOrNouns = `list read search query view lookup look check count diff preview scan estimate forecast stat
		glob tail head ping poll wait display filter aggregate measure blame scrape sample decode geocode research
		think traverse ps trace probe`

	// readNouns make a read of a name that ends in one and has no verb.
	readNouns = `status info information details detail history stats statistics summary overview metrics logs
		schema schemas tree version versions health usage metadata help docs documentation results size balance
		limits definitions definition description insights analytics breakdown trends contents indexes availability
		weather capabilities changelog hash checksum recommendations suggestions examples progress log timeline
		diagnostics dependencies references symbols catalog prices pricing rates headlines news directions guide
		reference analysis comparison totals uptime top doctor utilization quotas coverage lineage hierarchy outline
		specs faq result output dashboard digest ledger leaderboard ranking rankings standings scorecard heatmap
		histogram distribution correlation matrix graph structure topology anomalies findings vulnerabilities
		violations forecasts performance latency throughput quality worth revenue earnings holdings fundamentals
		price quote ticker candles ohlc ohlcv orderbook volatility sentiment indicators balances costs guidance
		guidelines instructions tips tutorial manual readme cheatsheet glossary explanation explorer inspector
		viewer finder calculator analyzer checker about activity inbox traces telemetry diffs counts summaries
		statuses histories distance elevation citations synonyms callers callees usages implementations proof recap
		preflight shortlog reflog`

	// questions make a read of a name that has no verb before them.
	questions = `is are has can does what which who where when why how`

	// activities are verbs that also name a job or its record: "build status" builds nothing.
	activities = `sync build run deploy import export upload download install launch login checkin merge call process
		archive trash restore upgrade crawl setup test backup commit order index cache schedule request review
		issue stream plan refund payment transfer payout trade release block spending booking trading tracking staking`

	// aspects are what one asks about an activity.
	aspects = `status progress stats statistics info details history results result summary analysis trends breakdown`

	// recorders write down or pass on a report: "log usage" is no report of logs.
	recorders = `log record report track note email`

	// A report of one of these is filed, not read.
	complaints = `bug issue spam abuse problem incident crash error phishing file`

	// selectors pick what to look at, and are hardly ever said of what to change: "recent orders".
	selectors = `recent latest top trending popular upcoming similar related nearby`

	// Entities are grave verbs that also name something that a server keeps.
	// The listed ones are hardly ever done to a list or a search, so before a
	// lister they are nouns. The others may be either: "share list".
	listedEntities = `post reply book grant ban rollout`
	otherEntities  = `run call trigger share forward broadcast dispatch launch install provision swap stake mint reserve
		spend permit whitelist allowlist blacklist blocklist push merge restore upgrade format quarantine failover
		eval ssh cleanup leave stop reset trash`

	// listers are the reading words that end a name whose noun comes first.
	listers = `list search count lookup read`

	// figures are reports that are computed about a thing, and seldom its content.
	figures = `stats statistics analytics insights metrics trends breakdown history detail details info usage counts log logs
		timeline transcript engagement view views`

	// attributes describe a kind of thing, and are not what is sent, paid or run.
	attributes = `types kinds categories methods options settings preferences config configuration policy policies rules
		templates fields properties attributes providers reasons terms revisions comments likes reactions
		attachments headers subscribers notes thread threads folders`

	// things are hardly ever verbs, unlike "file", "alert" and "invoice". Their plurals count too.
	things = `user account customer member team people person task project folder directory item product event
		channel conversation browser console network storage session error notification transaction job workflow
		pipeline node pod container server database column resource template certificate category token data time
		my current active pending available unread daily weekly monthly issues tickets files documents pages
		contacts invoices threads chats alerts mentions services clusters tables addresses messages replies
		comments requests orders`

	// Objects that decide what a mild verb does: "create refund", "update password".
	paymentObjects = `payment payments refund refunds charge charges transfer transfers payout payouts purchase
		withdrawal deposit trade funds money wire payroll`
	sendObjects   = `email emails mail sms tweet post message messages dm reply invite invitation broadcast announcement`
	accessObjects = `permission permissions role roles acl acls privilege privileges rights password passwords
		credential credentials secret secrets iam rbac firewall owner ownership admin collaborator collaborators
		member members membership access mfa visibility sharing`

	// makers are the verbs that bring their object about.
	makers = `create make new add place process perform do start begin complete confirm approve capture schedule retry`

	secretObjects = `password passwords secret credential credentials passphrase mnemonic`

	// languages can write, so a "query" in one of them may too.
	languages = `sql graphql gql cypher raw mysql mariadb postgres postgresql sqlite mssql oracle duckdb bigquery
		redshift snowflake athena clickhouse trino`

	wideWords  = `all bulk batch many mass every everything everyone everybody entire whole recursive recursively prod production`
	containers = `database databases db cluster bucket volume disk table collection tenant organization organisation
		org repository repo namespace workspace project`

	conjunctions = `and or then also plus but after before afterwards while`

	// What follows one of these is an object, never the clause's reading verb.
	leadIns = `to from for by in into of with without as on onto at via the a an my our your their this that these those`

	// A read "to" or "into" one of these writes there.
	destinations = `file disk folder directory table sheet bucket database`

	// particles join the word before them: "tear down".
	particles = `up down out in on off back rid at`

	// stems are looked for at either end of a run-together word: "bulkdelete".
	stems = `delete remove destroy purge truncate terminate revoke execute create update insert modify upsert
		erase wipe send write`
)

// Some verbs read or not by their object. With one of these objects a verb
// that may write only reads, and a verb that reads may write.
var exceptions = []struct{ verbs, objects string }{
	{`resolve`, `id ids name names username handle url uri domain hostname dns address symbol path`},
	{`test verify`, `connection connectivity dns smtp`},
	{`verify`, `signature checksum hash integrity proof`},
	{`extract`, `text content contents links metadata urls tables keywords`},
	{`convert`, `time timezone timestamp date currency unit units coordinates`},
	{`translate`, `text`},
	{`simulate`, `transaction tx policy`},
	{`show display`, `notification message dialog toast popup window overlay`},
	{`check`, `item box checkbox task todo`},
	{`recall ping`, `email message user`},
}

// claimWords are how a model might label an action, beside the words above.
var claimWords = map[Category]string{
	Read:    `readonly reading reads retrieval informational safe low`,
	Delete:  `destructive irreversible`,
	Send:    `communication communications messaging notification notifications outbound external`,
	Payment: `financial finance finances billing monetary banking spending trading transaction transactions`,
	Execute: `execution deployment deployments code command system infrastructure`,
	Access:  `security auth authentication authorization identity`,
}
