package detect

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func values(find Detector, text string) (found []string) {
	for _, m := range find(nil, []byte(text)) {
		if value := text[m.Start:m.End]; !slices.Contains(found, value) {
			found = append(found, value)
		}
	}
	return found
}

// check runs a detector over texts in which the secrets, if any, stand between « and ».
func check(t *testing.T, find Detector, marked ...string) {
	t.Helper()
	for _, m := range marked {
		var want []string
		for _, part := range strings.Split(m, "«")[1:] {
			secret, _, _ := strings.Cut(part, "»")
			want = append(want, secret)
		}
		if got := values(find, strings.NewReplacer("«", "", "»", "").Replace(m)); !slices.Equal(got, want) {
			t.Errorf("in %s it found %q", m, got)
		}
	}
}

func TestEveryRuleCompiles(t *testing.T) {
	set := gitleaks()
	for _, r := range set.rules {
		r.compiled()
		for _, a := range r.Allowlists {
			a.allows(nil, nil)
		}
	}
	if len(set.rules) < 200 {
		t.Errorf("there are only %d rules", len(set.rules))
	}
}

func TestPasswordsAreFoundAndCodeIsNot(t *testing.T) {
	check(t, Credentials,
		"DATABASE_URL=postgres://app:«s3cr@t-Pa55»@db.internal:5432/app",
		"redis://:«Zx81kQp0»@cache", "DB_PASSWORD=«Tr0ub4dor&3»\nDEBUG=1", "MYSQL_PWD='«hunter2hunter2»'",
		"PGPASSWORD=«correct-horse-battery» psql", "  password: «Summer#2026»\n", `{\"password\": \"«n0t-so-g00d»\"}`,
		"JWT_SECRET=«SuperSecret99!»", "curl -u admin:«Adm1n!pass» https://h", "Authorization: Bearer «9fK2mQ7xLp0Zr4Tn8Vb1»",
		"DB_PASSWORD=«aB3(x9Kq!mZ2»", "DB_PASSWORD=«q7]Lm{4vT<e»\n", "DB_PASSWORD=derive(seed1, salt)", "API_TOKEN=tokens[user1].Value2()",
		"password: «$k(7Rq]vT2%sL»\n", "db.password = «e4[Kq;9,Zt<b» # the live one", "SECRET_KEY = '«(7v$k+2%s9=q(x4!m0z_8^c)3w»'",
		"Server=db;Password=«Xk9mQ2pLzz8Rt»;Encrypt=True", "password: ${{ secrets.Db2Password }}", "password: {{.Values.db.Password}}",
		"password = os.environ[DB_KEY2]", "password=args.pw[0].strip()", "secret = hmacSHA256(k1,msg)", "password: $(cat /run/Pw1)", "password: <YourPassword1>",
		"DB_PASSWORD: getSecret(secretName, region),", "DB_PASSWORD=decrypt(KEY1, blob)",
		"postgres://postgres:postgres@localhost/app", "postgres://app:${DB_PASSWORD}@db", "http://localhost:8080/a@b",
		"password = self.password2", "password: string[]", "DB_PASSWORD=changeme123", "PASSWORD_FILE=/run/secrets/db1",
		"secret = base64.b64decode(value)", "password = password1", "Authorization: Bearer YOUR_ACCESS_TOKEN_HERE",
		"commit 3f786850e387550fdab836ed7e6dc881de23001b", "id: 550e8400-e29b-41d4-a716-446655440000", "max_tokens=131072",
		"basic configuration/settings", "--- PASS: TestParse/case_12 (0.00s)", "assert key.dtype == torch.bfloat16",
		"golang.org/x/oauth2 v0.37.0 h1:JUlcxA8oAtauLfiH8FX2/FkAWHAdi0QtGCGc+hofE98=",
		"from transformers import AutoTokenizer, Qwen3ForCausalLM", "if !s.ReadUint16LengthPrefixed(&v) {", "PPPIOCSPASS = 0x40107447",
	)
}

func TestALabelledSecretIsFoundWholeAtAnyLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "BDFGHJKLMNPQRSTVWZbdfghjklmnpqrstvwz0789-_"
	for length := 200; length < 4000; length += 1 + length/300*97 {
		secret := randomText(random, alphabet, length)
		for _, form := range []string{
			`{"refresh_token": "%s", "a": 1}`, `API_TOKEN='%s' run`, "API_TOKEN=%s\nA=1", `{\"api_key\":\"%s\"}`, "https://ci:%s@host/repo", "Bearer %s and",
		} {
			want := "k" + secret + "9"
			if got := values(Credentials, fmt.Sprintf(form, want)); !slices.Contains(got, want) {
				t.Fatalf("with %d bytes in %s it found %q", len(want), form, got)
			}
		}
	}
}

func TestAPrivateKeyIsFoundLineByLine(t *testing.T) {
	const header, footer = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
	one, two := "«"+strings.Repeat("MIIEow0B", 8)+"»", "«"+strings.Repeat("n3Kq/9+z", 8)+"»"
	check(t, Credentials,
		header+"\n"+one+"\n"+two+"\n«Zm9vYmFyMDk=»\n"+footer,
		"     1\t"+header+"\n     2\t"+one+"\n     3\t"+two+"\n(the rest is truncated)",
		"==> id_rsa <==\n    24\t"+one+"\n    25\t"+two+"\n    26\t«Zm9vYmFyMDk=»\n    27\t"+footer,
		strings.Repeat("MIIEow0B", 8)+strings.Repeat(" and so on", 30)+footer,
		`"private_key": "`+header+`\n`+one+`\n`+two+`\n`+footer+`\n"`,
		"+"+header+"\r\n+Proc-Type: 4,ENCRYPTED\r\n+\r\n+"+one+"\r\n+"+footer,
		`if strings.HasPrefix(text, "`+header+`") { return parsePrivateKey(text) }`,
		"-----BEGIN CERTIFICATE-----\n"+strings.Repeat("MIIEow0B", 8)+"\n-----END CERTIFICATE-----",
	)
}

func TestNumbersAreFoundByTheirCheckDigits(t *testing.T) {
	check(t, Cards,
		"«4111111111111111»", "card «4111 1111 1111 1111».", "«5500-0000-0000-0004»,«3782 822463 10005»", "«4111111111111111» «378282246310005»",
		"«4111 1111 1111 1111» 12/29", "4111111111111112", "0.4111111111111111", "x4111111111111111", "1700000000000004",
	)
	check(t, NationalIDs,
		"«219-09-9999»", "SSN: «219099999»", "«AB 12 34 56 C»", "«130-692-544»", "«529.982.247-25»", "«12345678Z»", "«11010519491231002X»",
		"219099999", "000-12-3456", "2026-01-03", "555-219-09-9999", "529.982.247-26", "12345678A", "110105194912310021",
	)
}

func TestAPhraseIsFoundHoweverItIsWritten(t *testing.T) {
	find, err := Phrase("code name", " Blue\u00a0Falcon ")
	if err != nil {
		t.Fatal(err)
	}
	check(t, find, "«blue falcon» and «BLUE_FALCON»_URL, New«BlueFalcon»(), «Blue\nFalcon»", "a blue sky and a falcon")
}
