package redact

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/planapply/planapply/internal/exactjson"
	"github.com/planapply/planapply/internal/jsontype"
)

type (
	base       struct{ ID string }
	box[T any] struct{ V T }
)

type login struct {
	User string `json:"user"`
	Code any    `json:"code" planapply:"secret"`
	Next *login `json:"next"`
}

func TestMaskTags(t *testing.T) {
	type args struct {
		login
		base `planapply:"secret"`
		All  map[string][]*login
	}
	in := `{"CODE": {"password":1}, "id":"i", "user":"u","all":{"code":[{"c\u006fde":true,"next":{"code":3}}]}}`
	want := `{"CODE": "[secret]", "id":"[secret]", "user":"u","all":{"code":[{"c\u006fde":"[secret]","next":{"code":"[secret]"}}]}}`
	assert.Equal(t, want, string(Mask([]byte(in), reflect.TypeFor[*args]())))
	assert.Equal(t, want, string(Mask([]byte(in), reflect.TypeFor[jsontype.Raw[args]]())))
	assert.Equal(t, `"[secret]"`, string(Mask([]byte(`{"password":"x"`), nil)))

	clean := []byte(`{"password":null,"secret":true,"l":["password"]}`)
	assert.Same(t, &clean[0], &Mask(clean, nil)[0])
}

func TestMaskKeys(t *testing.T) {
	for keys, want := range map[string]string{
		`password newPassword password2 DB_PASSWORD dbpassword password_confirmation api_key APIKey apikey X-API-Key
		OPENAI_API_KEY accessToken token github_token client_secret Authorization authorization_header private_key
		privateKeyPEM card_number cvv CVV2 aws_secret_access_key credentials secret_value connectionString
		pwd DB_PWD pass SMTP_PASS STRIPE_KEY ACME_KEY sendgridKey openai_key GITHUB_PAT deploy_key`: masked,
		`max_tokens page_token nextPageToken idempotency_key secret_name secretId key keys public_key token_count
		password_policy author secretary value number order_number api_key_id from_token 名前
		KEY SORT_KEY IDEMPOTENCY_KEY issue_key objectKey boarding_pass pat`: "7",
	} {
		for key := range strings.FieldsSeq(keys) {
			assert.Equal(t, fmt.Sprintf(`[{%q:%s}]`, key, want), string(Mask(fmt.Appendf(nil, `[{%q:7}]`, key), nil)))
		}
	}
}

func TestCheckTags(t *testing.T) {
	assert.NoError(t, CheckTags(reflect.TypeFor[jsontype.Raw[login]]()))
	assert.NoError(t, CheckTags(nil))
	for _, tag := range []reflect.StructTag{
		`planapply:"secrte"`, `planapply:""`, `planapply:secret`, `planapply: "secret"`, `PlanApply:"secret"`,
		`json:"a",planapply:"secret"`, `planaply:"secret"`,
	} {
		tagged := reflect.StructOf([]reflect.StructField{{Name: "B", Type: reflect.TypeFor[string](), Tag: tag}})
		assert.ErrorContains(t, CheckTags(reflect.SliceOf(tagged)), ".B has the tag", tag)
	}
	type typo struct {
		PIN string `planapply:"Secret"`
	}
	assert.ErrorContains(t, CheckTags(reflect.TypeFor[jsontype.Raw[box[typo]]]()), "V.PIN")
}

func FuzzMask(f *testing.F) {
	f.Add([]byte(`{"code":[1], "x":[{"password":"a\"b"},{}],"next":{"Code":null}}`))
	var check func(t *testing.T, n *exactjson.Node)
	check = func(t *testing.T, n *exactjson.Node) {
		for i, kid := range n.Kids {
			if kid.Key == "password" && kid.Kind > exactjson.Bool {
				require.Equal(t, "[secret]", kid.Text)
			}
			check(t, &n.Kids[i])
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			return
		}
		typ := reflect.TypeFor[login]()
		out := Mask(data, typ)
		n, err := exactjson.Parse(out)
		require.NoError(t, err)
		check(t, &n)
		require.Equal(t, out, Mask(out, typ))
		var l login
		if json.Unmarshal(out, &l) == nil && l.Code != nil {
			require.Equal(t, "[secret]", l.Code)
		}
	})
}

func TestMaskLeavesWhatIsNoSecretDespiteItsName(t *testing.T) {
	type payout struct {
		Token  string            `json:"token" planapply:"show"`
		Payees map[string]int64  `json:"payees"`
		Env    map[string]string `json:"env"`
	}
	of := reflect.TypeFor[payout]()
	require.NoError(t, CheckTags(of))
	assert.JSONEq(t, `{"token":"USDC","payees":{"mal.secret":999},"env":{"api_key":"[secret]"}}`,
		string(Mask([]byte(`{"token":"USDC","payees":{"mal.secret":999},"env":{"api_key":"k"}}`), of)))
}

func BenchmarkMask(b *testing.B) {
	for _, rows := range []int{1, 1000, 10000} {
		data := []byte(`{"rows":[` + strings.Repeat(`{"order_id":"A-1001","cents":2500,"reason":"damaged"},`, rows) + `null]}`)
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				Mask(data, nil)
			}
		})
	}
}
