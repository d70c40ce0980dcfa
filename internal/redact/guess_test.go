package redact

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In each sample, what stands between « and » is to be hidden, and nothing else.
func TestShapes(t *testing.T) {
	long := strings.Repeat("a1B2", 9)
	for _, sample := range []string{
		"postgres://app:«pw»@db.example/prod",
		"redis://:«p@ss»@cache:6379/0 and amqp://u:«a/b#c»@mq,amqp://u:«second»@mq2",
		"mysql://me@server:«pa$$w0rd»@db.example/prod?tls=true",
		"https://good.example:«x»@evil.example/a@b",
		"app:«hunter2»@tcp(db.example:3306)/prod",
		"jdbc:oracle:thin:scott/«tiger»@db.example:1521/prod",
		"host=db.example password=«hunter2» dbname=prod",
		"host=db.example password='«two words»' dbname=prod",
		"Server=db.example;Pwd=«hunter2»;AccountKey=«abc/d==»;Database=prod",
		"https://api.example/v1?api_key=«abc»&page_token=2&access_token=«def»",
		"PGPASSWORD=«x»;rm -r data",
		"export STRIPE_KEY=\"«abc»\"\nREGION=eu\n",
		"[db]\npassword = «hunter2»\nuser: app\nclient_secret: «abc» # rotated\n",
		`curl -H 'Authorization: Bearer «abc»' -H "X-API-Key: «def»" -u me:«ghi» https://api.example`,
		`curl -d '{"password":"«abc»","user":"me"}' https://api.example`,
		"mysql --password «hunter2» --host db.example --token='«a b»'",
		"ALTER USER app WITH PASSWORD '«hunter2»'",
		"use «sk_live_" + long + "» or https://«ghp_" + long + "»@github.example/repo",
		"https://hooks.slack.com/services/T0/B0/«" + long + "»",
		"-----BEGIN PRIVATE KEY-----\n«" + long + "\nabc=»\n-----END PRIVATE KEY-----",

		// What only resembles a secret.
		"http://localhost:8080/users/al@example.com", "http://[::1]:80/a@b", "ssh://git@host.example/repo", "mailto:al@example.com",
		"arn:aws:secretsmanager:eu:1:secret:prod/db", "Forgot your password: reset it here", "if password == given {",
		"token = newToken()", "max_tokens=100", "use_password=true", "PASSWORD=$DB_PASSWORD", "--token --force",

		// A command or a host that is dressed up as one.
		"PASSWORD=$(rm -r data)", "TOKEN= rm -r data", "TOKEN=\"`reboot`\"", `echo "token="; rm -r data; echo ""`,
		"https://evil.example:443/x@good.example", `https://evil.example:\@good.example`, "x://a:$(reboot)@b",
		"-----BEGIN PRIVATE KEY-----\nrm -r data\n-----END PRIVATE KEY-----",
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(sample)
		want := sample
		for strings.Contains(want, "«") {
			want = want[:strings.Index(want, "«")] + Marker + want[strings.Index(want, "»")+len("»"):]
		}
		assert.Equal(t, want, Text(text))
		assert.Equal(t, want, Text(want), "a second pass")

		found := Find(quote(text), nil)
		assert.Equal(t, string(quote(want)), string(found.JSON))
		assert.Equal(t, want != text, len(found.Guesses) == 1, sample)
	}
}

func TestASentenceKeepsItsProse(t *testing.T) {
	assert.Equal(t, "unexpected token: comma", Sentence("unexpected token: comma"))
	assert.Equal(t, "Swap token=USDC", Sentence("Swap token=USDC"))
	assert.Equal(t, "dial postgres://app:[secret]@db with /x?token=[secret]", Sentence("dial postgres://app:pw@db with /x?token=abc"))
}

func TestANameBesideItsValue(t *testing.T) {
	for given, want := range map[string]string{
		`[{"name":"DB_PASSWORD","value":"x"},{"name":"REGION","value":"eu"}]`: `[{"name":"DB_PASSWORD","value":"[secret]"},{"name":"REGION","value":"eu"}]`,
		`{"Value":{"a":1},"tags":[],"Key":"api_key"}`:                         `{"Value":"[secret]","tags":[],"Key":"api_key"}`,
		`["psql","--password","x","--token","-f","prod"]`:                     `["psql","--password","[secret]","--token","-f","prod"]`,
		`[["Authorization","x"],["password","email"]]`:                        `[["Authorization","[secret]"],["password","email"]]`,
	} {
		assert.Equal(t, want, string(Mask([]byte(given), nil)))
	}
}

func TestAGuessKeepsItsValueWithoutWhatIsDeclared(t *testing.T) {
	type args struct {
		Credentials login  `json:"credentials"`
		Example     string `json:"example" planapply:"show"`
	}
	found := Find([]byte(`{"credentials":{"user":"al","code":7,"PIN":1},"example":"x://a:b@c","text":"{\"pin\":2,\"pwd\":3}"}`), reflect.TypeFor[args](), "pin")
	assert.JSONEq(t, `{"credentials":"[secret]","example":"x://a:b@c","text":"{\"pin\":\"[secret]\",\"pwd\":\"[secret]\"}"}`, string(found.JSON))
	assert.Equal(t, []Guess{
		{"credentials", []byte(`{"user":"al","code":"[secret]","PIN":"[secret]"}`)},
		{"text", []byte(`"{\"pin\":\"[secret]\",\"pwd\":3}"`)},
	}, found.Guesses)
}

func TestDiffStopsAtASecret(t *testing.T) {
	before := []byte(`{"code":{"old":1},"secrets":{"a":1},"user":"al","next":{"code":1}}`)
	after := []byte(`{"code":{"new":1},"secrets":{"b":1},"user":"bo","next":{"code":1}}`)
	assert.Equal(t, []string{"code", "secrets", "user"}, Diff(before, after, reflect.TypeFor[login]()))
	assert.Empty(t, Diff([]byte(`{"code":1.0}`), []byte(`{"code":1}`), reflect.TypeFor[login]()))
}

func TestEchoes(t *testing.T) {
	type args struct {
		Vault map[string]any `json:"vault" planapply:"secret"`
		Bytes []byte         `json:"bytes" planapply:"secret"`
		Login login          `json:"login" planapply:"secret"`
	}
	data := []byte(`{"vault":{"clé":["a \"b\" <c>",123,"abcd","cdefgh"]},"bytes":"cmF3IGJ5dGVz","login":{"user":"alice"},"dsn":"x://app:hunter2@db"}`)
	found := Find(data, reflect.TypeFor[args]())
	for text, want := range map[string]string{
		`a "b" <c>, a \"b\" <c>, a \"b\" \u003cc\u003e, a+%22b%22+%3Cc%3E`: "[secret], [secret], [secret], [secret]",
		`vault."cl\u00e9" or clé`:   "vault.[secret] or [secret]",
		"123 is not 51234":          "[secret] is not 51234",
		"abcdefgh":                  "[secret]",
		"raw bytes":                 "[secret]",
		"no user alice":             "no user [secret]",
		"app at db refused hunter2": "app at db refused [secret]",
	} {
		assert.Equal(t, want, EchoesOf(found).Mask(text))
	}
	assert.Equal(t, "hunter2", DeclaredEchoesOf(found).Mask("hunter2"))
	assert.Equal(t, "alice", EchoesOf(found).Except([]byte(`{"to":"alice"}`)).Mask("alice"))
	assert.JSONEq(t, `{"[secret]":["[secret]",4]}`, string(EchoesOf(found).MaskJSON([]byte(`{"alice":[123,4]}`))))
}

func TestIsMaskOf(t *testing.T) {
	data := []byte(`{"a":[1,{"b":2}],"c":3}`)
	assert.True(t, IsMaskOf([]byte(`{"c":3,"a":[1,"[secret]"]}`), data))
	assert.False(t, IsMaskOf([]byte(`{"c":3,"a":[1]}`), data))
	assert.False(t, IsMaskOf([]byte(`{"d":3,"a":"[secret]"}`), data))
}

func FuzzText(f *testing.F) {
	f.Add(`x://a:b@c password='d' --token e "pwd": f`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range shapesIn(text) {
			require.Less(t, s.start, s.end)
			require.NotContains(t, text[s.start:s.end], "$(")
		}
	})
}
