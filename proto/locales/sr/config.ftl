config-env-syntax = .env:{ $line }: napišite ovaj red kao IME=vrednost, a vrednost sa razmacima stavite pod navodnike
config-no-home = lični folder nije poznat; postavite HOME ili KAOS_STATE_DIR
config-bad-span = "{ $value }" nije trajanje; napišite ga sa jedinicom, na primer "90s", "30m" ili "2h"
config-bad-size = "{ $value }" nije veličina; napišite je sa jedinicom, na primer "512M" ili "2G"
config-bad-share = "{ $value }" nije udeo; napišite ga kao procenat veći od 0, na primer "50%"
config-bad-money = "{ $value }" nije iznos u dolarima veći od 0, kao 10 ili 2.5
config-bad-hours = "{ $value }" nije deo dana, kao "22:00-07:00"
config-bad-remote = "{ $value }" nije ime udaljenog repozitorijuma
config-newer-format = { $file } je u formatu { $format }, koji čita samo noviji KAOS
config-bad-port = "{ $value }" nije broj porta
config-too-large = fajl je veći od 1 MiB
config-not-utf8 = ovaj red nije ispravan UTF-8; sačuvajte fajl kao UTF-8
config-unknown-key = nepoznat ključ "{ $key }"; najbliži poznat je "{ $nearest }"
config-unknown-agent = nijedan agent se ne zove "{ $name }"; najbliži poznat je "{ $nearest }"
config-no-command = agentu "{ $name }" treba komanda, na primer command = ["/putanja/do/agenta"]
config-empty-check = provera "{ $name }" nema komandu u ključu run
config-too-parallel = max_parallel može biti najviše { $most }
config-copy-outside = copy prima putanje unutar projekta, a { $path } to nije

config-init-defaults = Podešavanja za KAOS. Redovi pod komentarom prikazuju podrazumevane vrednosti.
config-init-key = API ključ stiže do agenta samo ako je ovde naveden. Inače plaća agentova sopstvena prijava.
config-init-checks = Rad se spaja samo kad sve ove provere prođu. Prepoznate su iz fajlova projekta.
config-init-no-checks = Nijedna provera nije prepoznata. Dok je ne bude, sav rad čeka vaš pregled.
config-init-template =
    # ID: Šta treba uraditi

    {"**"}Zavisi od:** —
    {"**"}Prioritet:** normalan

    Kopirajte ovaj fajl u ready/, dajte mu ID kao što je T01 i opišite posao. Kreće čim ga sačuvate.
    U backlog/ čeka dok ga ne premestite.

    ## Kriterijumi

    - [ ] Šta mora da važi kad je gotovo

    ## Pitanja

    {"*"}(agent piše pitanja ovde)*

    ## Odgovori

    {"*"}(odgovorite ovde i agent nastavlja)*
config-demo-before =
    Ovo je pravi servis nad četiri primera taskova, u privremenom repozitorijumu:
      { $project }
    Provere su prave: cargo gradi i testira svaku izmenu pre spajanja.
    Agent je skripta koja upisuje pripremljen kod. Nijedan model se ne poziva i ništa se ne troši.
    T01 i T02 rade uporedo, a prvi pokušaj za T02 ima grešku koju provere hvataju.
config-demo-after =
    Spojeno u main:
    { $commits }

    Izveštaji su u { $project }/TASKS/reports
    T02-report.md prikazuje pokušaj koji nije prošao.

    Da biste KAOS koristili na svom projektu:
      cargo install --locked --path kaosd && cargo install --locked --path kaosctl
      cd vas-projekat
      kaosctl init      # podešavanja, folderi i šablon taska
      kaosctl doctor    # da li je agent prijavljen i da li provere prolaze?
      kaosd             # zatim sačuvajte task u TASKS/ready/ i pogledajte `kaosctl status`
