cli-error = greška:
cli-hint = savet:
cli-no-daemon = demon nije pokrenut za { $project }
cli-no-daemon-hint =
    pokrenite ga: { $command }
    ili neka stalno radi pod systemd-om: kaosctl service install
cli-reconnecting = Demon više ne radi. Čeka se najviše { $seconds } s da se vrati…
cli-stdin-not-text = standardni ulaz nije UTF-8 tekst
cli-params-not-json = parametri moraju biti JSON objekat, na primer '{"{"}"id": "T01"{"}"}'

cli-needs-you = Čeka na vas
cli-running = U toku
cli-waiting = Na redu
cli-backlog = Za kasnije
cli-proposals = Predlozi agenata
cli-done = Završeno
cli-cancelled = Otkazano
cli-landed = Spojeno
cli-problems = Problemi u datotekama zadataka
cli-more = … i još { $count }: { $command }
cli-folded = Ukupno { $count }: { $command }
cli-no-tasks = Još nema zadataka. Sačuvajte jedan u { $folder }/ ili ga napišite sada:
cli-none-in-state = Nijedan zadatak nije u tom stanju.
cli-none-ready = Nijedan zadatak nije spreman. Razlog prikazuje kaosctl status.
cli-parallel = { $count } odjednom
cli-today = danas { $spent } od { $budget }
cli-notional = { $usd } kroz pretplatu
cli-sandbox = izolacija uključena
cli-no-sandbox = bez izolacije
cli-billing-api-key = { $agent }: API ključ
cli-billing-subscription = { $agent }: pretplata
cli-billing-unmetered = { $agent } ne prijavljuje trošak, pa ga ograničavaju samo vreme i pokušaji
cli-until = Do { $time }.

cli-phase-resuming = nastavlja se
cli-phase-agent = agent
cli-phase-terminal = u terminalu
cli-phase-frozen = zamrznut
cli-phase-queued = red za spajanje
cli-phase-checking = provera
cli-phase-inspecting = pregled
cli-phase-landing = spajanje
cli-attempt = pokušaj { $number }
cli-attempts = pokušaja: { $count }
cli-tokens = tokena: { $count }
cli-turn = Potez { $number }

cli-question = Pitanje
cli-turns = Potezi
cli-checks = Provere
cli-text = Tekst
cli-field-file = Datoteka
cli-field-depends-on = Zavisi od
cli-field-agent = Agent
cli-field-model = Model
cli-field-started = Početak
cli-field-finished = Kraj
cli-field-commit = Komit
cli-field-report = Izveštaj
cli-field-moves = Može u

cli-goes-on = Zadatak se nastavlja. Prati ga kaosctl wait { $id }, a prekida kaosctl cancel { $id }.
cli-settled = Više ništa ne može da se pokrene.
cli-attached = Povezani ste sa { $id }. Za odvajanje pritisnite { $key }.
cli-detached = Odvojili ste se; agent nastavlja. Za povratak: kaosctl attach { $id }
cli-headless = Ovaj agent nema terminal. Da ga preuzmete: kaosctl attach --take-over { $id }

cli-since = Od { $time }
cli-landed-count = spojeno: { $count }
cli-agent-time = agenti su radili { $time }
cli-no-history = Nijedan zadatak još nije izvršen.
cli-no-match = Nema poklapanja.
cli-search-cut = Ovo je samo prvih { $count } pogodaka.
cli-after = posle { $tasks }
cli-also-after = i posle { $tasks }
cli-diff-cut = Zakrpa je predugačka da bi se poslala cela. Za celu: { $command }

cli-verifying = Provere su u toku…
cli-verified-against = Osnova mu je { $commit }.
cli-verified = { $commit } prolazi.
cli-not-verified = { $commit } ne prolazi.
cli-tests-passed = prošlo: { $count }
cli-tests-failed = palo: { $count }
cli-tests-skipped = preskočeno: { $count }

cli-paused = Pauzirano. Zadaci u toku se nastavljaju, a novi se ne pokreću.
cli-resumed = Nastavljeno.
cli-resumed-until = Nastavljeno do { $time }.
cli-reloaded = Podešavanja su ponovo učitana.
cli-stopped = Demon je zaustavljen.

cli-no-title = zadatak nema naslov, pa nije dodat
cli-no-title-hint = naslov je njegov prvi red; ili: kaosctl add "NASLOV" --body "TEKST"
cli-stdin-unread = Standardni ulaz nije pročitan. Da bi tekst zadatka bio uzet odatle, dodajte: --body -
cli-editor-failed = uređivač ({ $editor }) je završio greškom, pa zadatak nije dodat
cli-draft-kept = ono što ste napisali je sačuvano: kaosctl add < { $file }
cli-written-to = Dodato: { $file }
cli-proposed = Predloženo kao { $name }. Ide u backlog kada se ovo izvršavanje završi.
cli-asked = Zabeleženo. Sada završi svoj potez; čovek će odgovoriti.
cli-sent-back = Zabeleženo. Sada završi svoj potez; rad se vraća svom agentu.
cli-not-in-run = komanda kaosctl ask namenjena je agentu, unutar njegovog izvršavanja
cli-not-in-run-hint = da odgovorite na pitanje agenta: kaosctl answer ID "TEKST"

cli-no-kaosd = nema programa kaosd na putanji { $path }
cli-no-kaosd-hint = instalirajte kaosd i kaosctl u isti folder
cli-doctoring = Isprobavaju se agent, git i provere…
cli-init-created = Napravljeno
cli-init-kept = Već postoji i nije menjano
cli-init-checks = Rad se spaja samo ako ovo prođe
cli-init-no-checks = Nije nađena nijedna provera. Dok ih projekat nema, sav rad čeka vaš pregled. Navedite ih pod [[checks]] u kaos.toml.
cli-init-next = Dalje
cli-init-git = ovaj folder još nije git repozitorijum
cli-init-doctor = isprobajte agenta, git i provere
cli-init-start = pokrenite demona, u posebnom terminalu
cli-init-add = napišite prvi zadatak
