## Pokretanje i zaustavljanje
engine-serving = opslužujem { $project }: { $count ->
    [one] { $count } task
    [few] { $count } taska
   *[other] { $count } taskova
  } u { $folder }, spajanje u { $target }
engine-has-problems = problema u fajlovima taskova: { $count } (kaosd check)
engine-no-tasks-folder = folder { $folder } još ne postoji; napravite ga ili ispravite tasks_dir
engine-no-tasks = nema taskova
engine-already-running = kaosd već radi za { $project }
engine-already-running-hint = pogledajte ga sa `kaosctl status`, ili ga zaustavite sa `kaosctl stop`
engine-running-elsewhere-hint = ima drugi folder stanja: radi pod drugim korisnikom, ili sa drugim KAOS_STATE_DIR ili XDG_STATE_HOME
engine-state-inside = folder stanja { $folder } je unutar projekta, gde bi smetao buildu i komandi `git clean`; postavite KAOS_STATE_DIR na folder van njega
engine-state-taken = folder stanja { $folder } pripada projektu { $project }; dajte svakom projektu njegov KAOS_STATE_DIR
engine-not-the-top = { $folder } ima folder TASKS, ali KAOS opslužuje ceo repozitorijum u { $project }
engine-not-the-top-hint = upišite tasks_dir = "{ $tasks }" u tamošnji kaos.toml
engine-detached = nijedna grana nije aktivna, pa rad nema gde da se spoji
engine-detached-hint = pređite na neku granu, ili je navedite u kaos.toml: target = "main"
engine-stopping = servis se zaustavlja

## Podešavanja
engine-settings-loaded = podešavanja su ponovo učitana
engine-settings-gone = kaos.toml ne postoji ili je prazan; `kaosctl reload` nastavlja bez njega
engine-settings-kept = { $fault } (i dalje važe poslednja ispravna podešavanja)
engine-needs-restart = novi tasks_dir ili port važi od sledećeg pokretanja servisa

## Zašto red stoji
engine-paused = red je pauziran
engine-resumed = red nastavlja
engine-time-is-up = isteklo je vreme zadato sa `resume --until`
engine-outside = tri taska su pala iz istog spoljnog razloga: { $reason }
engine-consent = ovo je backlog drugog alata, pa ništa ne kreće dok se ne složite: { $count ->
    [one] { $count } task
    [few] { $count } taska
   *[other] { $count } taskova
  } bi se izvršilo i spojilo u { $target }, uz potrošnju do ${ $task_usd } po tasku i ${ $day_usd } dnevno
engine-base-fails = provere padaju na grani { $target } i pre rada agenata: { $reason }; `kaosctl verify` prikazuje njihov izlaz
engine-base-checking = provere se prvo isprobavaju na ciljnoj grani
engine-git-fault = repozitorijum ne može da se pročita: { $cause }
engine-no-target = ciljna grana { $target } ne postoji; napravite je, ili podesite target u kaos.toml
engine-disk-low = na disku je slobodno manje od { $floor } (limits.free_disk)
engine-off-hours = sada je van radnog vremena
engine-agent-until = { $agent } je pauziran do { $time }: { $reason }
engine-agent-paused = { $agent } je pauziran: { $reason }
engine-agent-resumed = { $agent } nastavlja
engine-budget-reserved = agenti koji rade su rezervisali ostatak današnjeg budžeta
engine-budget-spent = današnji budžet od ${ $day_usd } je potrošen; rad se nastavlja u ponoć, ili kad se poveća budget.day_usd

## Gde je task
engine-ready = spreman, čeka svoj red
engine-not-selected = podešavanje `only` ga izostavlja
engine-in-backlog = u backlogu je, odakle ništa ne kreće samo
engine-marked = u fajlu je označen kao { $state }
engine-working = agent radi, pokušaj { $attempt } od { $attempts }
engine-in-terminal = agent je u terminalu
engine-log-is-a-screen = · u terminalu: `kaosctl attach` ga otvara, a `kaosctl logs --raw` ponovo prikazuje
engine-inspecting = uloga checker čita izmene
engine-frozen = njegov agent je zamrznut
engine-checking = rad se proverava
engine-queued = rad je u redu za spajanje

## Događaji
engine-tasks-read = pročitani su fajlovi taskova: { $count }
engine-started = { $agent } je počeo „{ $title }“, pokušaj { $attempt }
engine-handed-in = rad ide na proveru
engine-finished = više ništa ne može da se pokrene: završeno { $done } od { $total }{ $needy ->
    [0] {""}
   *[other] , na vas čeka: { $needy }
  }
engine-push-failed = push nije uspeo i biće ponovljen: { $cause }
engine-commit-failed = statusi i izveštaji nisu commitovani: { $cause }
engine-notify-failed = komanda notify nije uspela: { $cause }
engine-notify-hung = prekinuta je posle { $seconds } sekundi
engine-commit-tasks = Zabeleži statuse i izveštaje taskova

## Odbijanja
engine-refused = { $id } je u stanju { $state }
engine-no-review = nema rada za pregled
engine-no-question = nema pitanja koje čeka odgovor
engine-no-agent = nijedan agent ne radi
engine-run-again = `kaosctl retry { $id }` ga namerno pokreće ponovo
engine-landed-before = ovaj tekst je već urađen, pa mu je status ponovo done
engine-cannot-start = { $id } ne može da krene: { $reason }
engine-illegal-move = { $id } ne može da pređe iz { $from } u { $to }
engine-closing = njegovo izvršavanje se upravo završilo i upisuje se; pokušajte ponovo
engine-none-ready = nijedan task nije spreman
engine-never-ran = nijedan agent nije radio na { $id }, ili su mu logovi očišćeni
engine-no-such-turn = { $id } nema potez { $turn }
engine-not-landed = { $id } nema spojen commit koji još važi
engine-no-work = { $id } nema rad koji bi se prikazao
engine-until-passed = to vreme je prošlo
engine-empty-answer = odgovor je prazan
engine-empty-goal = cilj je prazan
engine-empty-search = nema šta da se traži
engine-plan-title = Plan: { $goal }
