git-not-started = git nije mogao da se pokrene: { $cause }
git-too-old = { $version } je prestar
git-install-hint = instalirajte git 2.39 ili noviji i dodajte ga u PATH
git-failed = git { $command } nije uspeo: { $detail }
git-timed-out = git { $command } se nije završio za { $time }
git-not-a-repository = { $folder } nije koren radne kopije git repozitorijuma
git-not-a-repository-hint = pokrenite KAOS u radnoj kopiji ili je napravite: git init { $folder }
git-no-identity = git ne zna čije ime da upiše u commit
git-no-identity-hint = git config --global user.name "Vaše Ime" && git config --global user.email vi@example.com
git-signing-hint = commit.gpgSign je uključen, pa ključ mora da radi bez unosa lozinke; otključajte ga u njegovom agentu ili pokrenite: git config commit.gpgSign false
git-bad-id = "{ $value }" nije ID git objekta
git-bad-branch = "{ $value }" nije ispravno ime grane
git-bad-run = "{ $value }" nije ID pokretanja
git-missing-object = u repozitorijumu nema objekta { $id }
git-object-too-large = objekat { $id } je veći od { $limit } MiB
git-and-more = { $list } i još { $more }

git-slot-lost = u slotu { $folder } više nema fajlova ovog pokretanja
git-saved-subject = Sve što je agent ostavio, sačuvano kao { $name }
git-nested-repository = git repozitorijum unutar projekta ne može da se spoji: { $folders }. Njegovi fajlovi su sačuvani u commitu { $saved }; ako pripadaju projektu, vratite ih kao obične fajlove: git checkout { $saved } -- FOLDER
git-changed-submodule = izmena unutar podmodula ne može da se spoji: { $folders }. Izmenjeni fajlovi su sačuvani u commitu { $saved }

git-under-way = u { $folder } je u toku git { $operation }; završite ga ili prekinite
git-index-locked = druga git komanda drži { $file }; ako nijedna ne radi, obrišite taj fajl
git-in-the-way = spajanje bi pregazilo vaše fajlove u { $folder }: { $files }; napravite commit ili stash, ili ih premestite
