# Written by scripts/make-completions. Do not edit.
function __roshctl_at
    set -l at roshctl
    for word in (commandline -opc)[2..]
        switch "$at $word"
            case 'roshctl check' \
                'roshctl explain' \
                'roshctl policy' \
                'roshctl policy list' \
                'roshctl policy show' \
                'roshctl policy init' \
                'roshctl policy use' \
                'roshctl policy allow' \
                'roshctl policy ask' \
                'roshctl policy deny' \
                'roshctl policy new' \
                'roshctl policy import' \
                'roshctl policy test' \
                'roshctl policy schema' \
                'roshctl policy cache' \
                'roshctl approve' \
                'roshctl draft' \
                'roshctl draft list' \
                'roshctl draft diff' \
                'roshctl draft apply' \
                'roshctl draft discard' \
                'roshctl log' \
                'roshctl setup' \
                'roshctl setup pi' \
                'roshctl setup opencode' \
                'roshctl setup gemini' \
                'roshctl setup claude' \
                'roshctl setup codex' \
                'roshctl setup copilot' \
                'roshctl setup vscode' \
                'roshctl setup cursor' \
                'roshctl setup amp' \
                'roshctl setup cline' \
                'roshctl setup kiro' \
                'roshctl setup openhands' \
                'roshctl setup qwen' \
                'roshctl setup windsurf' \
                'roshctl setup zed' \
                'roshctl setup aider' \
                'roshctl setup goose' \
                'roshctl setup mini-swe-agent' \
                'roshctl setup mcp' \
                'roshctl setup login' \
                'roshctl hook' \
                'roshctl mcp' \
                'roshctl doctor'
                set at "$at $word"
        end
    end
    test "$at" = "$argv"
end

complete -c roshctl -n '__roshctl_at roshctl' -f
complete -c roshctl -n '__roshctl_at roshctl' -a check -d 'give the verdict on a line, without running it'
complete -c roshctl -n '__roshctl_at roshctl' -a explain -d 'say what a line does and how risky it is'
complete -c roshctl -n '__roshctl_at roshctl' -a policy -d 'list, show, edit, import and test policies'
complete -c roshctl -n '__roshctl_at roshctl' -a approve -d 'answer the lines that need a person\'s approval'
complete -c roshctl -n '__roshctl_at roshctl' -a draft -d 'review, apply or discard the changes that a draft holds'
complete -c roshctl -n '__roshctl_at roshctl' -a log -d 'read the audit log'
complete -c roshctl -n '__roshctl_at roshctl' -a setup -d 'point a coding agent or a login account at rosh'
complete -c roshctl -n '__roshctl_at roshctl' -a hook -d 'answer a coding agent\'s hook'
complete -c roshctl -n '__roshctl_at roshctl' -a mcp -d 'serve the tools `run` and `check` to an MCP client'
complete -c roshctl -n '__roshctl_at roshctl' -a doctor -d 'show what is enforced here, and how to fix what is not'
complete -c roshctl -n '__roshctl_at roshctl' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl' -l version -d 'show program\'s version number and exit'
complete -c roshctl -n '__roshctl_at roshctl check' -f
complete -c roshctl -n '__roshctl_at roshctl check' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl check' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy: a name or a file'
complete -c roshctl -n '__roshctl_at roshctl check' -l json -d 'answer with a JSON object'
complete -c roshctl -n '__roshctl_at roshctl check' -l advise -d 'also say what would permit the line'
complete -c roshctl -n '__roshctl_at roshctl check' -l batch -d 'judge the `command` of each JSON line on stdin'
complete -c roshctl -n '__roshctl_at roshctl explain' -f
complete -c roshctl -n '__roshctl_at roshctl explain' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl explain' -l lang -r -a 'en zh' -f -d 'English or Simplified Chinese'
complete -c roshctl -n '__roshctl_at roshctl explain' -l json -d 'print one JSON object'
complete -c roshctl -n '__roshctl_at roshctl explain' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy'
complete -c roshctl -n '__roshctl_at roshctl explain' -l offline -d 'call no configured model'
complete -c roshctl -n '__roshctl_at roshctl policy' -f
complete -c roshctl -n '__roshctl_at roshctl policy' -a list -d 'name the shipped policies, and the files in force'
complete -c roshctl -n '__roshctl_at roshctl policy' -a show -d 'print the merged policy, each rule with its file'
complete -c roshctl -n '__roshctl_at roshctl policy' -a init -d 'create your own policy file'
complete -c roshctl -n '__roshctl_at roshctl policy' -a use -d 'choose your policy and opt-in files'
complete -c roshctl -n '__roshctl_at roshctl policy' -a allow -d 'add a rule to your own policy file: allow'
complete -c roshctl -n '__roshctl_at roshctl policy' -a ask -d 'add a rule to your own policy file: ask'
complete -c roshctl -n '__roshctl_at roshctl policy' -a deny -d 'add a rule to your own policy file: deny'
complete -c roshctl -n '__roshctl_at roshctl policy' -a new -d 'draft an entry for a program from its --help'
complete -c roshctl -n '__roshctl_at roshctl policy' -a import -d 'print another tool\'s rules as rosh TOML'
complete -c roshctl -n '__roshctl_at roshctl policy' -a test -d 'judge every example line of a policy'
complete -c roshctl -n '__roshctl_at roshctl policy' -a schema -d 'print the path of the JSON Schema, for an editor'
complete -c roshctl -n '__roshctl_at roshctl policy' -a cache -d 'as root: parse the system policy ahead, so that lines start sooner'
complete -c roshctl -n '__roshctl_at roshctl policy' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy list' -f
complete -c roshctl -n '__roshctl_at roshctl policy list' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy show' -f
complete -c roshctl -n '__roshctl_at roshctl policy show' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy show' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'in place of the default'
complete -c roshctl -n '__roshctl_at roshctl policy init' -f
complete -c roshctl -n '__roshctl_at roshctl policy init' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy use' -f
complete -c roshctl -n '__roshctl_at roshctl policy use' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy allow' -f
complete -c roshctl -n '__roshctl_at roshctl policy allow' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy allow' -l path -d 'the pattern is over paths'
complete -c roshctl -n '__roshctl_at roshctl policy allow' -l reason -r -f -d 'shown with a refusal'
complete -c roshctl -n '__roshctl_at roshctl policy allow' -l unconfined -d 'run it outside the sandbox, free to write'
complete -c roshctl -n '__roshctl_at roshctl policy ask' -f
complete -c roshctl -n '__roshctl_at roshctl policy ask' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy ask' -l path -d 'the pattern is over paths'
complete -c roshctl -n '__roshctl_at roshctl policy ask' -l reason -r -f -d 'shown with a refusal'
complete -c roshctl -n '__roshctl_at roshctl policy deny' -f
complete -c roshctl -n '__roshctl_at roshctl policy deny' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy deny' -l path -d 'the pattern is over paths'
complete -c roshctl -n '__roshctl_at roshctl policy deny' -l reason -r -f -d 'shown with a refusal'
complete -c roshctl -n '__roshctl_at roshctl policy new' -f
complete -c roshctl -n '__roshctl_at roshctl policy new' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy import' -F
complete -c roshctl -n '__roshctl_at roshctl policy import' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy test' -f
complete -c roshctl -n '__roshctl_at roshctl policy test' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy test' -l command -r -f -d 'only these programs\' examples'
complete -c roshctl -n '__roshctl_at roshctl policy test' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'in place of the default'
complete -c roshctl -n '__roshctl_at roshctl policy schema' -f
complete -c roshctl -n '__roshctl_at roshctl policy schema' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl policy cache' -f
complete -c roshctl -n '__roshctl_at roshctl policy cache' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl approve' -f
complete -c roshctl -n '__roshctl_at roshctl approve' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft' -f
complete -c roshctl -n '__roshctl_at roshctl draft' -a list -d 'name this workspace\'s drafts'
complete -c roshctl -n '__roshctl_at roshctl draft' -a diff -d 'print the draft\'s changes, as a patch for git apply'
complete -c roshctl -n '__roshctl_at roshctl draft' -a apply -d 'make the draft\'s changes in the workspace, all or nothing'
complete -c roshctl -n '__roshctl_at roshctl draft' -a discard -d 'delete the draft, and end its processes'
complete -c roshctl -n '__roshctl_at roshctl draft' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft list' -f
complete -c roshctl -n '__roshctl_at roshctl draft list' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft diff' -F
complete -c roshctl -n '__roshctl_at roshctl draft diff' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft diff' -l stat -d 'print only a row for each file'
complete -c roshctl -n '__roshctl_at roshctl draft apply' -F
complete -c roshctl -n '__roshctl_at roshctl draft apply' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft discard' -F
complete -c roshctl -n '__roshctl_at roshctl draft discard' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl draft discard' -l all -d 'every draft of this workspace'
complete -c roshctl -n '__roshctl_at roshctl log' -f
complete -c roshctl -n '__roshctl_at roshctl log' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl log' -l verdict -r -a 'allow ask deny' -f -d 'only this verdict'
complete -c roshctl -n '__roshctl_at roshctl log' -l refused -d 'only lines that were not run'
complete -c roshctl -n '__roshctl_at roshctl log' -l approved -d 'only lines that a person approved'
complete -c roshctl -n '__roshctl_at roshctl log' -l user -r -f -d 'only this user\'s lines; root reads that account\'s log'
complete -c roshctl -n '__roshctl_at roshctl log' -l folder -r -F -d 'only lines from this folder, or one inside it'
complete -c roshctl -n '__roshctl_at roshctl log' -l grep -r -f -d 'only lines that hold this text; * and ? are wildcards'
complete -c roshctl -n '__roshctl_at roshctl log' -l since -r -f -d 'from 2025-01-31, 2025-01-31T09:00, or 2h ago'
complete -c roshctl -n '__roshctl_at roshctl log' -l until -r -f -d 'before this time; units are s, m, h, d and w'
complete -c roshctl -n '__roshctl_at roshctl log' -s n -l lines -r -f -d 'the last N records, or N summary rows'
complete -c roshctl -n '__roshctl_at roshctl log' -s f -l follow -d 'go on to print new records as they come'
complete -c roshctl -n '__roshctl_at roshctl log' -l summary -d 'the most refused commands, and how to allow each'
complete -c roshctl -n '__roshctl_at roshctl log' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'the policy that the summary\'s rules would extend'
complete -c roshctl -n '__roshctl_at roshctl log' -l json -d 'print JSON lines'
complete -c roshctl -n '__roshctl_at roshctl log' -l file -r -F -d 'read this log, and its rotated files, instead of your own'
complete -c roshctl -n '__roshctl_at roshctl setup' -f
complete -c roshctl -n '__roshctl_at roshctl setup' -a pi -d 'point pi at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a opencode -d 'point opencode at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a gemini -d 'point Gemini CLI at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a claude -d 'point Claude Code at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a codex -d 'point Codex at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a copilot -d 'point Copilot CLI at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a vscode -d 'point VS Code at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a cursor -d 'point Cursor at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a amp -d 'point Amp at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a cline -d 'point Cline at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a kiro -d 'point Kiro at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a openhands -d 'point OpenHands at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a qwen -d 'point Qwen Code at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a windsurf -d 'point Windsurf at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a zed -d 'point Zed at rosh'
complete -c roshctl -n '__roshctl_at roshctl setup' -a aider -d 'print the steps for aider'
complete -c roshctl -n '__roshctl_at roshctl setup' -a goose -d 'print the steps for goose'
complete -c roshctl -n '__roshctl_at roshctl setup' -a mini-swe-agent -d 'print the steps for mini-swe-agent'
complete -c roshctl -n '__roshctl_at roshctl setup' -a mcp -d 'print the steps for any other client of MCP'
complete -c roshctl -n '__roshctl_at roshctl setup' -a login -d 'make rosh an account\'s login shell'
complete -c roshctl -n '__roshctl_at roshctl setup' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -f
complete -c roshctl -n '__roshctl_at roshctl setup pi' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l shell -d 'make rosh its shell'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l extension -d 'add the tool bash_readonly, beside its own bash'
complete -c roshctl -n '__roshctl_at roshctl setup pi' -l plan-only -d 'apply rosh only in plan mode'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -f
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup opencode' -l plan-only -d 'apply rosh only in plan mode'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -f
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup gemini' -l shell -d 'make rosh its shell'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -f
complete -c roshctl -n '__roshctl_at roshctl setup claude' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l shell -d 'make rosh its shell'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup claude' -l plan-only -d 'apply rosh only in plan mode'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -f
complete -c roshctl -n '__roshctl_at roshctl setup codex' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l login-shell -d 'print the steps for an account whose shell is rosh'
complete -c roshctl -n '__roshctl_at roshctl setup codex' -l plan-only -d 'apply rosh only in plan mode'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -f
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup copilot' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -f
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup vscode' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -f
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup cursor' -l hook -d 'set its hook'
complete -c roshctl -n '__roshctl_at roshctl setup amp' -f
complete -c roshctl -n '__roshctl_at roshctl setup amp' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup amp' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup amp' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup amp' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup amp' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup cline' -f
complete -c roshctl -n '__roshctl_at roshctl setup cline' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup cline' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup cline' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup cline' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup cline' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -f
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup kiro' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -f
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup openhands' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -f
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup qwen' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -f
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup windsurf' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup zed' -f
complete -c roshctl -n '__roshctl_at roshctl setup zed' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup zed' -l write -d 'make the changes'
complete -c roshctl -n '__roshctl_at roshctl setup zed' -l undo -d 'take the changes back'
complete -c roshctl -n '__roshctl_at roshctl setup zed' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup zed' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup aider' -f
complete -c roshctl -n '__roshctl_at roshctl setup aider' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup aider' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup aider' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup goose' -f
complete -c roshctl -n '__roshctl_at roshctl setup goose' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup goose' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup goose' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup mini-swe-agent' -f
complete -c roshctl -n '__roshctl_at roshctl setup mini-swe-agent' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup mini-swe-agent' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup mini-swe-agent' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup mcp' -f
complete -c roshctl -n '__roshctl_at roshctl setup mcp' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup mcp' -l instructions -d 'print a few lines for the agent'
complete -c roshctl -n '__roshctl_at roshctl setup mcp' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy for the client'
complete -c roshctl -n '__roshctl_at roshctl setup login' -f
complete -c roshctl -n '__roshctl_at roshctl setup login' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l write -d 'make the changes, as root'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l undo -d 'take the changes back, as root'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'what the account may read and run'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l approvers -r -f -d 'let this group\'s members approve the account\'s lines'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l downloads -d 'allow downloads by scp, sftp, rsync and git'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l syslog -d 'also send the audit log to syslog'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l sshd-config -r -F -d 'in place of /etc/ssh/sshd_config'
complete -c roshctl -n '__roshctl_at roshctl setup login' -l no-sshd -d 'for a machine that has no sshd'
complete -c roshctl -n '__roshctl_at roshctl hook' -a 'claude codex gemini copilot vscode cursor opencode pi' -f
complete -c roshctl -n '__roshctl_at roshctl hook' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl hook' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'use this policy'
complete -c roshctl -n '__roshctl_at roshctl hook' -l plan-only -d 'answer only in plan mode'
complete -c roshctl -n '__roshctl_at roshctl mcp' -f
complete -c roshctl -n '__roshctl_at roshctl mcp' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl mcp' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'in place of the default'
complete -c roshctl -n '__roshctl_at roshctl mcp' -l folder -r -F -d 'start the shell there, and not in the current folder'
complete -c roshctl -n '__roshctl_at roshctl mcp' -l ssh -r -f -d 'also run lines on these hosts, whose shell must be a locked rosh'
complete -c roshctl -n '__roshctl_at roshctl mcp' -l ask -d 'put lines that need approval to `roshctl approve`; `run` is then not read-only'
complete -c roshctl -n '__roshctl_at roshctl doctor' -f
complete -c roshctl -n '__roshctl_at roshctl doctor' -s h -l help -d 'show this help message and exit'
complete -c roshctl -n '__roshctl_at roshctl doctor' -l json -d 'print the findings as JSON'
complete -c roshctl -n '__roshctl_at roshctl doctor' -l policy -r -a 'dev draft ops readonly strict aws az ceph consul crictl curl docker downloads etcdctl gcloud gh glab gsutil helm kubectl login metadata mysql oc podman postgres probes redis registries remotes systemd terraform vault' -F -d 'the policy to examine'
