package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

// Masking too much hides from a reviewer what a call does, so only the noun at
// the end of a key counts: secret_name is a name, and client_secret a secret.
var (
	secretNouns = wordSet(`password passwords passwd pwd pw passphrase passcode secret secrets credential credentials
		authorization authorisation bearer jwt cookie cookies cvv cvc ssn otp totp mnemonic`)

	// secretPairs are two words, joined, that name a secret.
	secretPairs = wordSet(`apikey apikeys privatekey privatekeys privkey secretkey accesskey signingkey
		encryptionkey decryptionkey masterkey sessionkey authkey licensekey hmackey sshkey accountkey
		subscriptionkey cardnumber cardnum cardno ccnumber creditcard securitycode securitynumber
		cardpin pincode otpcode mfacode recoverycode recoverycodes seedphrase recoveryphrase
		connectionstring accesstoken refreshtoken authtoken apitoken idtoken sessiontoken bearertoken
		accesstokens refreshtokens apitokens clientsecret apisecret appsecret
		dbpass dbpwd userpass userpwd smtppass basicauth adminpass rootpass mailpass ftppass proxypass keypass
		storepass appkey clientkey consumerkey deploykey servicekey rolekey adminkey webhookkey sharedkey tlskey
		sslkey gpgkey pgpkey aeskey rsakey jwtkey githubpat gitlabpat`)

	// services come before "key" where it is a credential.
	services = wordSet(`stripe openai ai anthropic claude gemini google maps azure aws gcp sendgrid mailgun mailchimp
		postmark resend twilio slack github gitlab datadog sentry algolia supabase firebase cloudflare paypal adyen
		braintree plaid shopify hubspot airtable notion pagerduty cohere mistral groq pinecone heroku`)

	// publicKeys come before KEY where it names a thing or orders a table.
	publicKeys = wordSet(`public pub publishable primary foreign unique sort partition hash range row shard index
		idempotency dedup cache object s bucket file issue project routing group lookup config message translation`)

	// forms say how a value is written, not what it is.
	forms = wordSet(`value values hash plain plaintext text raw string str hex pem json base b
		header confirm confirmation again repeat new old`)

	// publicTokens come before "token" where it is a cursor, a unit or an asset.
	publicTokens = wordSet(`page paging pagination next prev previous continuation continue cursor sync delta
		resume resumption change progress idempotency dedup deduplication request max min per start end stop
		from to in out input output source target destination base quote buy sell pay payment native
		design cancel cancellation`)
)

// secretKey reports whether a key plainly names a secret, in any naming style.
func secretKey(key string) bool {
	// In the name of an environment variable, a key is nearly always a credential.
	isVariable := !strings.ContainsFunc(key, unicode.IsLower)
	rest, last := lastWord(key)
	for range 3 {
		before, previous := lastWord(rest)
		switch {
		case last == "token":
			return !publicTokens[previous]
		case secretNouns[last], secretPairs[last], strings.HasSuffix(last, "password"):
			return true
		case previous == "":
			return last == "pass"
		case secretPairs[previous+last]:
			return true
		case last == "key":
			return services[previous] || isVariable && !publicKeys[previous]
		case last == "pass", last == "pat":
			return isVariable
		case !forms[last]:
			return false
		}
		rest = before
		last = previous
	}
	return false
}

// lastWord splits off the last run of letters, in lower case. A capital starts
// a word, as in accessToken and APIKey.
func lastWord(s string) (rest, word string) {
	end := len(s)
	for end > 0 && !isLower(s[end-1]) && !isUpper(s[end-1]) && s[end-1] < utf8.RuneSelf {
		end--
	}
	start := end
	for start > 0 && isLower(s[start-1]) {
		start--
	}
	for capitals := start == end; start > 0 && isUpper(s[start-1]); {
		if start--; !capitals {
			break
		}
	}
	return s[:start], strings.ToLower(s[start:end])
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
