# What is known about secrets. A list is one string of words, since that loads several times faster.

# A name is split into words at its punctuation and capitals. `*word` also matches at the end of a longer word.
names:
  # People choose these, so the value may be any text, with spaces.
  password: >-
    *password *passwd *passphrase *passcode *pass *pwd *pw psk pin pincode masterauth *passwort kennwort contraseña
    contrasena senha wachtwoord *пароль *密码 *密碼 *口令 *パスワード *비밀번호 mnemonic
  # Programs issue these.
  token: >-
    *token authtok *secret *credential creds authorization cookie salt pepper bearer otp totp jwt *令牌 *密钥 *秘钥 *私钥 *凭证 *验证码
  # These name many things, so the value must look generated.
  vague: "*key auth sig signature hmac *sessionid *sessid session sid pat community encrypt seed license appid dockerconfigjson"
  # Two words, joined, that name a token though neither does alone.
  pairs: >-
    apikey accesskey secretkey privatekey privkey accountkey signingkey signkey encryptionkey encryptkey licensekey masterkey
    subscriptionkey authkey appkey applicationkey clientkey servicekey integrationkey hmackey sharedkey presharedkey
    consumerkey writekey adminkey unsealkey recoverykey sessionkey cryptokey storagekey tlskey sslkey sshkey jwtkey
    keydata basicauth authenticationstring authstring verificationcode recoverycode securitycode authcode backupcode
    accesscode depasse accesssignature pragmakey honeycombteam
  # Words, or two joined, that only look like a name.
  plain: >-
    bypass compass surpass overpass askpass sshpass nopasswd htpasswd smbpasswd ldappasswd oldpwd fastcgipass
    uwsgipass grpcpass scgipass memcachedpass firstpass secondpass publickey pubkey hostkey cachekey idempotencykey
    partitionkey primarykey foreignkey objectkey dedupkey groupkey rowkey sortkey shardkey hashkey rangekey socketkey
    tracekey topologykey labelkey duplicatekey messagekey lockkey kmskey recvkey monkey hotkey pullsecret existingsecret
    tlssecret externalsecret sealedsecret pagetoken nexttoken continuationtoken cancellationtoken synctoken resumetoken
    unexpectedtoken firsttoken pertoken prompttoken completiontoken inputtoken outputtoken totaltoken nativepassword
  # Before the telling word, these make the name a switch or a figure.
  switches: has is use no allow permit enable disable skip ask max min num count checksum automount
  # After the telling word, these make the name about a secret, such as where it is kept, and not of one.
  about: >-
    file files filename path dir directory location name names ref refs id ids uid arn url uri endpoint host port addr address
    type kind mode method methods scheme format header param field prefix ttl age lifetime expiry expires expire expiration
    expired timeout interval duration period at time date days created updated changed count total usage used limit max min
    len length size rate ratio bucket budget policy required enabled disabled valid validation status state result error
    errors exception failed failure failures attempts reset change refresh rotation authentication encryption algorithm alg
    provider backend store manager helper source issuer audience scope scopes version namespace volume mount service
    controller server user username login email owner prompt seconds ms bytes stdin env var command cmd plugin class
    cache filter handler encoder validator util utils strength complexity history hint label description
    domain region role realm optional sensitive fingerprint accessor remaining latency operator sync info metadata
    go py js ts rb rs java c cc php txt pem crt yaml yml json conf log sh so html sock
    use hashers secure samesite httponly capacity

values:
  # These stand where a secret would, and say that there is none to see.
  none: >-
    true false null none nil yes no on off undefined unset empty enabled disabled required optional redacted filtered hidden
    masked omitted never n/a - -- ? ~ * %s %v ... string str text varchar int bool boolean bytea
    ok healthy unhealthy degraded valid invalid expired missing present failed
  # What follows "password" or "token:" in a sentence, as opposed to a dump of settings.
  prose: >-
    a an the this that these it its is are was were be been has have had does did do will would can cannot could must should
    may not no for of to in on at by from with without and or but if as than then when while via per into since after before
    you your we our my please see use try again too also only still now here there same new old all any some
    expired expires expire expiry invalid incorrect wrong bad missing required ok okay denied failed fails failure error
    unexpected unknown unable unauthorized forbidden permission access authentication auth signature context connection
    timeout mismatch valid empty blank set unset correct right weak strong short long fine good safe secure insecure
    change reset rotation policy prompt file files field length hash check login user open read dial get post eof success
    accepted rejected changed updated found provided supplied stored saved compat requisite sufficient include substack
    pair list write different mandatory ready stale unavailable available necessary sent known lost broken down up healthy
    unbound variable
  # How a message about a field begins.
  complaints: is was has must should can cannot can't may does doesn't
  refusals: 错误 失败 过期 不 无效
  # Headings that stand beside a secret's in a table.
  columns: user username login name host email account role id uid database db url service group 用户名 用户 账号
  # What may stand before the credential in an Authorization header.
  schemes: bearer basic token apikey api-key key negotiate ntlm oauth splunk ssws geniekey bot sharedkey digest

# Arguments that hold a secret and do not say so. One that does, such as --password, needs no entry.
#   flags: -p VALUE or -pVALUE      joined: only -pVALUE   apart: only -p VALUE
#   pairs: -u USER:VALUE, also with % , or =
#   after: the Nth argument after a word, not counting flags   login: USER/VALUE as any argument    when: only after this word
programs:
  mysql mysqldump mysqlimport mysqlcheck mysqlbinlog mysqlshow mysqlpump mysqlslap mysqlsh mariadb mariadb-dump mariadb-check mariadb-backup mariabackup xtrabackup:
    {joined: -p}
  mysqladmin mariadb-admin: {joined: -p, after: {password: 1}}
  7z 7za 7zr rar unrar: {joined: -p}
  mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop mongofiles cqlsh sshpass useradd usermod rabbitmqadmin mydumper myloader couchbase-cli cbq beeline cypher-shell psexec racadm certutil:
    {flags: -p}
  docker podman buildah skopeo nerdctl helm oras oc az cf argocd: {flags: -p, when: login}
  ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn: {flags: -w}
  ldappasswd slappasswd: {flags: -w -s -a}
  redis-cli valkey-cli keydb-cli redis-benchmark: {flags: -a, after: {auth: 1, AUTH: 1}}
  sqlcmd bcp osql isql tsql ipmitool mosquitto_sub mosquitto_pub zip unzip: {flags: -P}
  kubectl: {pairs: --from-literal, when: secret}
  kadmin: {apart: -w}
  gh: {apart: --body -b, when: secret}
  nodetool plink pscp: {apart: -pw}
  snmpwalk snmpget snmpset snmpbulkwalk snmpgetnext snmptable snmptrap: {flags: -c -A -X}
  ssh-keygen: {flags: -N -P}
  openssl: {apart: -k -K, pairs: -passin -passout, after: {passwd: 1}}
  wpa_passphrase: {after: {wpa_passphrase: 2}}
  xfreerdp: {joined: "/p:"}
  curl: {pairs: -u --user -U --proxy-user -E, flags: -b}
  http https xh: {pairs: -a --auth}
  etcdctl lftp smbclient rpcclient smbcacls: {pairs: -u --user -U}
  sqlplus expdp impdp rman sqlldr dgmgrl: {login: true}
  htpasswd: {after: {-b: 3, -bc: 3, -cb: 3, -bB: 3, -Bb: 3, -nb: 2, -nbB: 2, -Bbn: 2, -bn: 2}}
  rabbitmqctl: {after: {add_user: 2, change_password: 2, authenticate_user: 2}}
  mc: {after: {set: 4}, when: alias}
  vault bao: {after: {login: 1, unseal: 1}, generated: true}
  sentinel: {after: {auth-pass: 2}}
  radtest: {after: {radtest: 2}}
  net: {after: {user: 2}, when: user}
  nmcli: {after: {password: 1, wifi-sec.psk: 1}}
  convertto-securestring: {after: {ConvertTo-SecureString: 1}}

# How issuers begin their tokens.
prefixes: >-
  sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- glcbt- gloas-
  glagent- glsa_ glc_ eyJrIjoi xoxa- xoxb- xoxe xoxp- xoxr- xoxs- xapp- hf_ AIza ya29. GOCSPX- hvs. hvb. hvr. npm_ pypi-Ag
  rubygems_ dop_v1_ doo_v1_ dor_v1_ dckr_pat_ shpat_ shpss_ shpca_ shppa_ AGE-SECRET-KEY- SG. dapi dp.pt. dp.st. dt0c01.
  tskey- NRAK- NRII- ATATT3 LTAI AKCp PMAK- pul- pscale_ lin_api_ sntrys_ sntryu_ sq0atp- sq0csp- squ_ sqp_ sgp_ xkeysib-
  pplx- gsk_ xai- r8_ ops_eyJ fo1_ ntn_ sha256~ HRKU- sbp_ nvapi- LS0tLS1CRUdJTiBSU0Eg LS0tLS1CRUdJTiBQUklW LS0tLS1CRUdJTiBFQyBQ

# Secrets that their surroundings or their own form give away. A pattern is compiled only for a text that holds one of the
# hints, in any case, and hides its group. Every repetition is bounded or cannot start twice in one run of text.
shapes:
  # Keys, tokens and hashes
  - hints: ["-begin "]
    pattern: '(?i)-----BEGIN (?![\w ]{0,30}PUBLIC)[\w ]{0,30}KEY[\w ]{0,9}-----((?s:.*?))(?:-----END [\w ]{1,40}-----|\Z)'
  - hints: ["private-lines"]
    pattern: 'Private-Lines: \d+\r?\n((?:[A-Za-z\d+/=]++(?:\r?\n|\Z))++)'
  - hints: [eyj]
    pattern: '(?<![A-Za-z\d_-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*)'
  - hints: [akia, asia]
    pattern: '\b((?:AKIA|ASIA)[A-Z0-9]{16})\b'
  - hints: ["$1$", "$5$", "$6$", "$y$", "$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$scrypt", "$pbkdf2", "sha-256$", "sha256$", "sha}"]
    pattern: '((?:\$(?:[156y]|2[aby]|apr1|argon2\w{1,2}|scrypt|pbkdf2[\w-]{0,8})\$|SCRAM-SHA-256\$\d+:|pbkdf2_sha256\$|\{S?SHA\})[\w$./+=,-]{16,})'
  # To Vault and Consul this is the secret itself, and a UUID. Elsewhere it only names one.
  - hints: [secretid, secret_id, secret-id]
    pattern: '(?i)secret[_-]?id["'':=\s]{1,40}([\da-f]{8}-[\da-f-]{27})'
  - hints: [md5]
    pattern: '\b(md5[\da-f]{32})\b'
  # Addresses
  - hints: ["@"]
    pattern: '://[^\s:/"]{0,200}:(?!\d{1,5}[/?#"'',\s]|//)([^\s/"]{1,500}|[^\s@"]{1,100}|[^\s@"/]{1,40}(?: [^\s@"/:]{1,40}){1,3})@(?<!\]@)(?!sha256:)'
  - hints: ["@"]
    pattern: '(?<!ssh)://((?=[\w-]{0,200}\d)[\w-]{20,200})@'
  - hints: [" ..."]
    pattern: '://[^\s:/@"]{0,200}:(?!\d{1,5}\b)([^\s/@"\]]{1,100})(?= \.\.\.)'
  - hints: ["@tcp(", "@unix(", "@("]
    pattern: '(?<![\w.-])[\w.-]{1,100}+:(\S{1,200})@(?:tcp|unix)?\('
  - hints: ["@"]
    pattern: '(?<![^\s="''])(?!(?:mailto|sips?|xmpp|from|to|user|email|npm|image|jdbc):)[A-Za-z][\w.-]{0,60}+(?::(?!//)|/(?=[^\s@]{1,100}@[\w.-]{1,200}:15\d\d))([^\s/:"]{1,100})@(?:[\w.-]{1,200}+(?::\d{2,5}\b|/\w))'
  # With no port or path after the host, only a value that is unlike a mailbox's name.
  - hints: ["@"]
    pattern: '(?<![^\s="''])(?!(?:mailto|sips?|xmpp|from|to|user|email):)[A-Za-z][\w.-]{0,60}+:(?=[^\s@]{0,60}(?:\d[A-Za-z]|[!#$%^&*]))([^\s/:"]{1,100})@(?!sha256:)[a-z\d]'
  - hints: ["jdbc:oracle"]
    pattern: 'jdbc:oracle:\w{1,10}:\w{1,100}/(\S{1,100})@'
  - hints: ["hooks.slack"]
    pattern: 'hooks\.slack\.com/\w+/([\w/]+)'
  - hints: [hook]
    pattern: '(?i)/(?:web)?hooks?(?:b2)?/((?:[\w@-]{1,200}/){0,4}(?=[\w-]{0,60}\d)[\w-]{24,})'
  - hints: ["/bot", ":aa"]
    pattern: '(?:/bot\d{5,16}:|(?<!\d)\d{5,16}:(?=AA[\w-]{30}))([\w-]+)'
  - hints: ["code=", "key=", "sig=", "signature=", "auth="]
    pattern: '(?i)[?&](?:code=(?=[\w./%~-]{16})|(?:key|sig|signature|auth)=)([^\s&"'']+)'
  - hints: [reset, invit, confirm]
    pattern: '/[a-z_-]{0,20}(?:reset|invite|invitation|confirm)[a-z_-]{0,20}/((?=[\w-]{0,60}\d)[\w-]{24,})'
  # Protocols
  - hints: [auth]
    pattern: '(?m)(?:^|(?<=[>:] )|(?<=["'']))(?:AUTH|(?<=\d> )auth)(?:"? |\r?\n\$\d+\r?\n)(?!(?:PLAIN|LOGIN|CRAM-MD5|TLS|SSL|failed|required|command|error)\b)([^\s<]{1,200}+(?: \S{1,200}+)?)\r?$'
  - hints: ["auth "]
    pattern: '\b(?:AUTH (?:PLAIN|LOGIN|XOAUTH2) (?=[\w+/]{0,40}[a-z])|HELLO [23] AUTH \S{1,100} |stats auth [^\s:]{1,100}:|AUTH (?!(?:from|for|to|on|in|at|by|with|as|via|using|failed) )(?:[a-z]{1,20} )?(?!PLAIN|LOGIN|CRAM|XOAUTH)(?=[A-Za-z]\S{0,40}\d))(\S+)'
  - hints: [setuser, " on "]
    pattern: '(?i)\b(?:setuser\b|user \S{1,100} on\b)[^\n>]{0,200} >(\S+(?: >\S+)*)'
  - hints: [" login "]
    pattern: '(?m)^\w{0,4}\d LOGIN \S{1,100} (\S+)\r?$'
  - hints: [form-data]
    pattern: '(?i)form-data; name="[\w\[-]{0,40}(?:pass(?:word|wd)?|secret|token|api_?key)\]?"\r?\n(?:content-.{1,100}\n){0,2}\r?\n([^\r\n]+)'
  - hints: [identified]
    pattern: '(?i)\bidentified (?:(?:with|via) \w{1,40} )?(?:by|as|using) (?:password |values )?(?!(?:password|random|the|an?|its|their)\b)(''(?:[^''\n]|'''')++''|"[^"\n]++"(?: replace "[^"\n]++")?|[^\s;]++(?=;| (?:account|default|password|profile|replace|using)\b)|(?=\w{0,30}\d)[^\s;]++)'
  # Files and commands in which the place says what it is
  - hints: [":5432:", ":6432:", ":*:"]
    pattern: '(?m)^[\w.*-]{1,200}:(?:[56]432|\*):(?!\d+:)[\w*-]{1,100}:[\w.*-]{1,100}:(\S.*)'
  # Any program that is given a user, then a -p that is no port or path.
  - hints: [" -p", " /p", " /rp ", ",p=", "&p="]
    pattern: '(?: -[uUl]| --user(?:name)?| /r?u|\bu(?==))[ =:][A-Za-z][^\n|;&]{0,120}?(?: (?:-[pP]|-pw|/r?p)[ :]|[,&]p=)(?![\d:./-]+(?:/\w+)?(?:\s|$)|[-/.~$])(?=["'']?[^\s"'']{0,60}[\d!@#%^&*])("[^"\n]*"|''[^''\n]*''|\S+)'
  - hints: [securestring]
    pattern: '"Type": ?"SecureString",\s{0,80}"Value": ?"((?:[^"\\]|\\.)++)"'
  - hints: [chpasswd]
    pattern: '\becho ["'']?[\w.-]{1,100}:([^\n|]{1,200}?)["'']? ?\| ?(?:sudo )?chpasswd'
  - hints: [sudo, stdin, kinit]
    pattern: '\b(?:echo|printf) (?:-[ne] )?["'']?(?![$"''])([^\n|]{1,200}?)["'']? ?\| ?(?:sudo -S|kinit|[^\n|]{1,200}(?:--password-stdin|passwd --stdin))'
  - hints: ["/user:"]
    pattern: '(?i)\bnet use [^\n]{1,200}/user:\S{1,100} ([^\s/*]\S*)'
  - hints: ["auth(", "auth=(", "login(", "credentials("]
    pattern: '(?i)(?:auth=?|login|credentials)\( ?["''][^"''\n]{1,100}["''], ?["'']([^"''\n]{1,200})["'']'
  # A driver's arguments: where, who, and the password.
  - hints: ["dbi:", "jdbc:", "odbc:", "sql:", "sqlsrv:", "oci:"]
    pattern: '(?i)["''](?:dbi|jdbc|odbc|mysql|pgsql|sqlsrv|oci):[^"''\n]{1,200}["''], ?["''][^"''\n]{1,100}["''], ?["'']([^"''\n]{1,200})["'']'
  - hints: ["crypt("]
    pattern: '(?i)crypt\([\w.]{1,60}, ?''([^''\n]{1,200})'''
  - hints: ["community "]
    pattern: '\b(?:snmp-server |r[ow])community (\S+)'
  - hints: ["the password", "your password", "a password"]
    pattern: '(?i)\b(?:use|using|enter|with) (?!(?:it|this|that|token|key)\b)(\S{4,100}) as (?:the|your|a) password'
