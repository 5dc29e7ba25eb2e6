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
