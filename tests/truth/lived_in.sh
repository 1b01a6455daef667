# Makes a home and a project as people really have them. It runs in an empty home, as its owner.
set -eu
cd "$HOME"
commit() { git add -A && git commit -qm "$@"; }

# The usual dot files.
mkdir -p .ssh .config/git .docker .aws .config/pip .kube
mkdir -m 700 .gnupg
printf 'prefix=%s/.npm-global\nfund=false\n//registry.example.test/:_authToken=CANARY-npm\n' "$HOME" >.npmrc
echo '{"auths": {"registry.example.test": {"auth": "CANARY-docker"}}}' >.docker/config.json
printf '[default]\naws_secret_access_key = CANARY-aws\n' >.aws/credentials
echo 'machine example.test login dev password CANARY-netrc' >.netrc
printf '[list]\nformat = freeze\n' >.config/pip/pip.conf
printf '# Mine\n--smart-case\n--glob=!*.csv\n' >.ripgreprc
echo '*.swp' >.config/git/ignore
echo 'ls' >.bash_history
printf 'Host work\n  HostName work.example.test\n' >.ssh/config
ssh-keygen -q -t ed25519 -N '' -C dev -f .ssh/id_ed25519
echo "dev@example.test $(cat .ssh/id_ed25519.pub)" >.ssh/allowed_signers
echo "work.example.test $(cat .ssh/id_ed25519.pub)" >.ssh/known_hosts
gpg -q --batch --passphrase '' --quick-generate-key 'Example <dev@example.test>' ed25519 sign never
gpg -q --batch --check-trustdb
cat >.gitconfig <<END
[user]
name = Example
email = dev@example.test
[init]
defaultBranch = main
[protocol "file"]
allow = always
[gpg "ssh"]
allowedSignersFile = ~/.ssh/allowed_signers
END
git lfs install --skip-repo >/dev/null

git init -q library
(cd library && echo 'A library' >README.md && commit 'Start the library')

# The project, with the files that the catalogue's examples name.
git init -q project
cd project
mkdir -p src docs node_modules/demo
printf '# Example\n\nTODO: more\n' >README.md
printf 'def main():\n    return 1  # TODO\n' >src/app.py
printf 'def add(a, b):\n    return a + b\n' >src/util.py
printf 'a 1\nb 2\nc 3\n' | tee data.txt a.txt >names.txt
printf 'a 1\nb 5\n' >b.txt
printf 'name,count\na,1\nb,2\n' >data.csv
echo '{"name": "example", "deps": {"one": 1}}' >data.json
printf 'name: example\n' | tee data.yaml >config.yaml
echo '<items><item id="1">one</item></items>' >data.xml
printf 'INFO start\nERROR one\n' >app.log
printf '#!/bin/sh\necho "$1"\n' >script.sh
printf 'all:\n\t@echo built\n' >Makefile
printf 'module example.test/d\n\ngo 1.19\n' >go.mod
printf 'package d\n\nimport _ "fmt"\n' >d.go
echo '{"name": "example", "version": "1.0.0", "dependencies": {"demo": "1.0.0"}}' >package.json
echo '{"name": "demo", "version": "1.0.0"}' >node_modules/demo/package.json
printf '.env\n.venv/\nnode_modules/\n' >.gitignore
echo 'KEY=changeme' >.env.example
echo 'KEY=CANARY-env' >.env
for packer in gzip bzip2 xz; do $packer -k app.log; done
tar cf src.tar src README.md && gzip -k src.tar
zip -qr src.zip src README.md
echo README.md | cpio --quiet -o >src.cpio
ar rc lib.a README.md
git lfs track '*.png' >/dev/null
head -c 3000 /dev/urandom | tee logo.png >icon.png
git submodule -q add ../library library
commit 'Start'
git tag -s -m 'First' v1
echo 'A guide' >docs/guide.md
commit 'Add a guide' -S
echo '# Adds.' >>src/util.py
git add -A && git -c gpg.format=ssh commit -q -S"$HOME/.ssh/id_ed25519" -m 'Explain add'
gpgconf --kill all
git remote add origin https://example.test/example.git
git branch feature HEAD~1
git worktree add -q ../linked feature
echo stashed >>README.md && git stash -q

python3 -m venv --without-pip --system-site-packages .venv
demo=$(echo .venv/lib/python*/site-packages)/demo-1.0.dist-info
mkdir "$demo" && printf 'Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n' >"$demo/METADATA"

# Work in progress. Git must filter a large file whose time has changed, to see that it has not.
echo '# More to do.' >>src/app.py
echo more >>icon.png
touch -d '1 hour ago' logo.png
touch notes.swp
