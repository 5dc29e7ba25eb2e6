git-not-started = git could not be started: { $cause }
git-too-old = { $version } is too old
git-install-hint = install git 2.39 or later, and put it on the PATH
git-failed = git { $command } failed: { $detail }
git-timed-out = git { $command } did not finish in { $time }
git-not-a-repository = { $folder } is not the top of a git checkout
git-not-a-repository-hint = start KAOS in a checkout, or make one: git init { $folder }
git-no-identity = git does not know whose name to put on commits
git-no-identity-hint = git config --global user.name "Your Name" && git config --global user.email you@example.com
git-signing-hint = commit.gpgSign is on, so the key must work without a prompt; unlock it in its agent, or run: git config commit.gpgSign false
git-bad-id = "{ $value }" is not the ID of a git object
git-bad-branch = "{ $value }" is not a valid name for a branch
git-bad-run = "{ $value }" is not the ID of a run
git-missing-object = the repository has no object { $id }
git-object-too-large = the object { $id } is larger than { $limit } MiB
git-and-more = { $list } and { $more } more

git-slot-lost = the slot { $folder } no longer holds the files of this run
git-saved-subject = All that the agent left, saved as { $name }
git-nested-repository = a git repository inside the project cannot land: { $folders }. Its files were set aside in commit { $saved }; if they belong in the project, bring them back as plain files with: git checkout { $saved } -- FOLDER
git-changed-submodule = a change inside a submodule cannot land: { $folders }. The changed files were set aside in commit { $saved }

git-under-way = git { $operation } is under way in { $folder }; finish it or abort it
git-index-locked = another git command holds { $file }; if none is running, delete that file
git-in-the-way = landing would overwrite your files in { $folder }: { $files }; commit, stash or move them
