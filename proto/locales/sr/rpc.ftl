rpc-no-reply = demon nije odgovorio na vreme
rpc-no-reply-hint = možda je suspendovan ili zaglavljen; razlog potražite u njegovom dnevniku
rpc-unreadable-reply = odgovor demona nije moguće pročitati: { $cause }
rpc-unreadable-reply-hint = možda se verzije programa kaosd i kaosctl razlikuju; posle nadogradnje ponovo pokrenite demon
rpc-connection-lost = veza sa demonom je prekinuta

rpc-not-json = zahtev nije JSON: { $cause }
rpc-not-a-request = ovo nije JSON-RPC 2.0 zahtev
rpc-form = zahtev je jedan red, samo sa ovim članovima: {"{"}"jsonrpc": "2.0", "id": 1, "method": "task.get", "params": {"{"}"id": "T01"{"}}"}
rpc-no-method = metoda { $name } ne postoji
rpc-nearest = da li ste mislili na { $name }?
rpc-list-methods = spisak metoda daje rpc.discover
rpc-no-param = parametar { $name } ne postoji
rpc-missing-param = nedostaje parametar { $name }
rpc-bad-param = parametar { $name } nije ispravan: { $cause }
rpc-extra-params = navedeno je previše parametara
rpc-takes = { $method } prima: { $names }
rpc-takes-nothing = { $method } ne prima parametre
rpc-internal = u demonu je došlo do greške pri odgovaranju; pojedinosti su u njegovom dnevniku
rpc-no-streaming = pretplata nije moguća preko HTTP-a; pošaljite je kao red na Unix soket

rpc-too-long = zahtev sme da ima najviše { $mib } MiB
rpc-batch-too-long = paket sme da ima najviše { $most } zahteva
rpc-batch-reply-too-long = ovaj poziv nije izvršen, jer su odgovori na paket prešli { $mib } MiB
rpc-many-subscriptions = najveći broj pretplata na jednoj vezi je { $most }
rpc-many-slow-calls = najveći broj poziva koje jedna veza čeka istovremeno je { $most }
rpc-many-connections = demon već ima najveći broj veza ({ $most }) i ne prima nove
rpc-stalled = veza je zatvorena, jer sa nje { $seconds } s ništa nije pročitano
rpc-stalled-hint = pretplatite se ponovo, od poslednjeg seq ili position

rpc-other-user = ovaj demon pripada drugom korisniku
rpc-other-user-hint = pokrenite komandu kao taj korisnik: sudo -u '#{ $uid }' kaosctl …
rpc-inside-run = proces unutar izvršavanja ne sme da upravlja demonom
rpc-inside-run-hint = unutar izvršavanja koristite kaosctl ask ili kaosctl add
rpc-socket-taken = { $path } je u upotrebi ili nije soket
rpc-socket-taken-hint = dajte ovom projektu zaseban KAOS_SOCKET, ili ga ne postavljajte
