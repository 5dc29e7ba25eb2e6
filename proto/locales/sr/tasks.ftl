tasks-unknown-status = nepoznat status "{ $status }"
tasks-unknown-status-hint = napišite jedan od ovih: odloženo, na čekanju, u toku, čeka odgovor, na pregledu, završeno, neuspešno, otkazano
tasks-two-statuses = drugi status, "{ $status }", pored "{ $other }" u redu { $line }
tasks-two-statuses-hint = zadržite jedan ili ih uskladite; ako drugi pripada drugom zadatku, ispravite naslov tog zadatka
tasks-status-sign = "{ $text }" je možda status, a zadatak nema drugi
tasks-status-sign-hint = dodajte zadatku poseban red, na primer "**Status:** završeno" ili "**Status:** na čekanju"
tasks-empty = zadatak { $id } je prazan
tasks-empty-hint = ispod naslova napišite šta treba uraditi
tasks-unclosed = ovaj blok koda ili komentar nije zatvoren
tasks-unclosed-hint = zatvorite ga; do tada su zadaci od ovog mesta nadalje zadržani
tasks-bad-id = "{ $id }" ne može biti oznaka
tasks-bad-id-hint = koristite do 100 slova, cifara, crtica i pojedinačnih tačaka, na primer T01
tasks-no-id = "{ $heading }" ima status, ali nema oznaku, pa nije zadatak
tasks-no-id-hint = počnite naslov oznakom, na primer "T01:"
tasks-repeated-id = u ovom fajlu ima više zadataka sa oznakom { $id }
tasks-repeated-id-hint = dajte svakom posebnu oznaku
tasks-two-files = zadatak { $id } postoji i u { $file }, sa drugačijim tekstom
tasks-two-files-hint = obrišite ili preimenujte jedan od ta dva fajla
tasks-bad-value = { $field } ne može biti "{ $value }"
tasks-timeout-hint = napišite trajanje sa jedinicom, na primer 90s, 30m ili 2h
tasks-accept-hint = napišite jednu komandu između obrnutih apostrofa, na primer `cargo test login`
tasks-globs-hint = napišite do 200 šablona između obrnutih apostrofa, na primer `tests/*.rs`
tasks-missing-dependency = { $id } zavisi od zadatka { $target }, koji ne postoji
tasks-missing-hint = ispravite oznaku, dodajte taj zadatak ili uklonite zavisnost
tasks-ambiguous-dependency = { $id } zavisi od { $target }, a tu oznaku ima više zadataka
tasks-unclear-dependency = zavisnost "{ $text }" ne imenuje nijedan zadatak
tasks-unclear-hint = navedite oznake zadataka, sa napomenama u zagradi, ili napišite "nema"
tasks-bad-range = opseg od { $from } do { $to } je obrnut, predugačak ili nejasan
tasks-too-many-dependencies = ukupan broj zavisnosti je veći od { $limit }
tasks-range-hint = navedite samo zadatke koji neposredno prethode ovom
tasks-cycle = kružna zavisnost: { $members }
tasks-cycle-hint = uklonite jednu od ovih zavisnosti
tasks-implied-cycle-hint = zadatak bez polja zavisnosti čeka one iznad sebe; dodajte mu to polje ("Zavisi od: nema") ili promenite redosled

tasks-unreadable = ne može da se pročita: { $cause }
tasks-unreadable-hint = popravite ga ili ga sklonite iz foldera sa zadacima
tasks-not-a-file = nije običan fajl
tasks-bad-name = ime mu nije ispravan UTF-8
tasks-too-deep = dubina foldera je veća od { $limit }
tasks-read-twice = vodi do onoga što se već čita preko { $other }
tasks-full = već postoji { $limit } zadataka, što je gornja granica
tasks-not-text = ovo nije ispravan { $encoding } tekst
tasks-not-text-hint = sačuvajte fajl kao UTF-8; do tada ga KAOS ne menja
tasks-zero-byte = u ovom redu je nulti bajt, pa je fajl oštećen ili je UTF-16 bez BOM oznake
tasks-no-folder = taj folder ne postoji
tasks-no-folder-hint = napravite ga ili navedite svoj kao tasks_dir u kaos.toml
tasks-too-large = fajl je veći od { $limit } MiB
tasks-too-many-lines = broj redova u fajlu je veći od { $limit }
tasks-crowded = fajl ima više od { $limit } zadataka
tasks-split-hint = podelite ga na više fajlova
tasks-too-many = broj zadataka je veći od { $limit }, pa su fajlovi od ovog nadalje izostavljeni
tasks-too-many-entries = broj fajlova u folderu sa zadacima je veći od { $limit }, pa su ostali izostavljeni
tasks-too-many-hint = sklonite završeno iz foldera sa zadacima
tasks-cannot-watch = izmene na ovom mestu se ne primećuju: { $cause }
tasks-cannot-watch-hint = povećajte fs.inotify.max_user_watches ili max_user_instances pomoću sysctl, pa ponovo pokrenite KAOS

tasks-not-found = zadatak { $id } ne postoji
tasks-not-found-hint = "kaosctl status" prikazuje zadatke
tasks-near-hint = da li ste mislili na { $names }?
tasks-ambiguous = oznaku { $id } ima više zadataka
tasks-ambiguous-hint = navedite jedan, zajedno sa fajlom: { $names }
tasks-cannot-edit = zadatak { $id } u { $file } ne može da se izmeni bez štete po njegov tekst
tasks-cannot-edit-hint = dodajte mu poseban red kao "**Status:** na čekanju" i pokrenite "kaosd check"
tasks-keeps-changing = u { $file } se neprestano piše, pa ga KAOS nije dirao
tasks-in-the-way = { $file } ne može da se premesti, jer smeta { $other }
tasks-link-would-break = { $file } je veza koja u drugom folderu ne bi radila
tasks-needs-title = zadatak mora imati naslov
tasks-cannot-add = polje { $field } ne može da se upiše u { $file } tako da se isto i pročita
tasks-cannot-add-hint = Agent i Model su imena, Prioritet je reč kao visok ili nizak, a Provera je jedan red

tasks-waits-for = čeka na { $names }
tasks-in-state = { $id } ({ $state ->
        [backlog] odložen
        [waiting] čeka odgovor
        [review] na pregledu
        [failed] neuspešan
        [cancelled] otkazan
       *[done] završen
    })
tasks-landed = njegov rad je već uključen u granu
tasks-copy-of = još jedan primerak zadatka iz { $file }
tasks-hint = savet: { $hint }
tasks-skipped = napomena: u { $file } nema zadataka (zadatak počinje kao "## T01: Naslov" ili "- [ ] T001 Naslov")
tasks-skipped-more = napomena: još fajlova bez zadatka: { $count }
tasks-summary = { $tasks } { $tasks ->
        [one] zadatak
        [few] zadatka
       *[other] zadataka
    }: spremno { $ready }, blokirano { $blocked }, završeno { $done }; { $problems ->
        [0] nema problema
        [one] { $problems } problem
       *[other] { $problems } problema
    }

tasks-under-heading = Ova stavka spiska stoji pod naslovom "{ $heading }". Uradi samo nju.
tasks-documents = Za kontekst pročitaj ove dokumente: { $files }. Ako ih nema u tvojoj radnoj kopiji, nalaze se u { $folder }.
tasks-part-of = Deo je zadatka { $id }: { $title }
tasks-has-subtasks = Njegovi podzadaci su zasebni zadaci koji mu prethode. Dovrši ono što je posle njih ostalo.
