rpc-no-reply = Demon nije odgovorio na vreme.
rpc-no-reply-hint = Možda je suspendovan ili zaglavljen; razlog potražite u njegovom dnevniku.
rpc-unreadable-reply = Odgovor demona nije moguće pročitati: { $cause }
rpc-unreadable-reply-hint = Možda se verzije programa kaosd i kaosctl razlikuju. Posle nadogradnje ponovo pokrenite demon.
rpc-connection-lost = Veza sa demonom je prekinuta.

rpc-not-json = Zahtev nije JSON: { $cause }
rpc-not-a-request = Ovo nije JSON-RPC 2.0 zahtev.
rpc-form = Zahtev je jedan red, samo sa ovim članovima: {"{"}"jsonrpc": "2.0", "id": 1, "method": "task.get", "params": {"{"}"id": "T01"{"}}"}
rpc-no-method = Metoda { $name } ne postoji.
rpc-nearest = Da li ste mislili na { $name }?
rpc-list-methods = Spisak metoda daje rpc.discover.
rpc-no-param = Parametar { $name } ne postoji.
rpc-missing-param = Nedostaje parametar { $name }.
rpc-bad-param = Parametar { $name } nije ispravan: { $cause }
rpc-extra-params = Navedeno je previše parametara.
rpc-takes = { $method } prima: { $names }.
rpc-takes-nothing = { $method } ne prima parametre.
rpc-internal = U demonu je došlo do greške pri odgovaranju; pojedinosti su u njegovom dnevniku.
rpc-no-streaming = Pretplata nije moguća preko HTTP-a. Pošaljite je kao red na Unix soket.

rpc-too-long = Zahtev sme da ima najviše { $mib } MiB.
rpc-batch-too-long = Paket sme da ima najviše { $most } zahteva.
rpc-batch-reply-too-long = Ovaj poziv nije izvršen, jer su odgovori na paket prešli { $mib } MiB.
rpc-many-subscriptions = Najveći broj pretplata na jednoj vezi je { $most }.
rpc-many-slow-calls = Najveći broj poziva koje jedna veza čeka istovremeno je { $most }.
rpc-many-connections = Demon već ima najveći broj veza ({ $most }) i ne prima nove.
rpc-stalled = Veza je zatvorena, jer sa nje { $seconds } s ništa nije pročitano.
rpc-stalled-hint = Pretplatite se ponovo, od poslednjeg seq ili position.

rpc-other-user = Ovaj demon pripada drugom korisniku.
rpc-other-user-hint = Pokrenite komandu kao taj korisnik: sudo -u '#{ $uid }' kaosctl …
rpc-inside-run = Proces unutar izvršavanja ne sme da upravlja demonom.
rpc-inside-run-hint = Unutar izvršavanja koristite kaosctl ask ili kaosctl add.
rpc-socket-taken = { $path } je u upotrebi ili nije soket.
rpc-socket-taken-hint = Dajte ovom projektu zaseban KAOS_SOCKET, ili ga ne postavljajte.
