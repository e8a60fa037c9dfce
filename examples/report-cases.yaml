# The model-written cases of report.html. docs/evidence.md has the command.
- id: weather
  query: What is the weather in Lisbon right now?
  tool:
    name: get_weather
    description: Gives the current weather in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  accepted: {city: ["Lisbon", "Lisbon, Portugal"]}
- id: stock
  query: What is the share price of MSFT?
  tool:
    name: get_share_price
    description: Gives the latest price of a share, by its ticker.
    parameters:
      type: object
      properties: {ticker: {type: string}}
      required: [ticker]
  accepted: {ticker: ["MSFT"]}
- id: timer
  query: Set a timer for 25 minutes.
  tool:
    name: set_timer
    description: Starts a countdown of a number of minutes.
    parameters:
      type: object
      properties: {minutes: {type: integer}}
      required: [minutes]
  accepted: {minutes: [25]}
- id: flight
  query: Is flight LH438 on time?
  tool:
    name: flight_status
    description: Gives the status of a flight, by its number.
    parameters:
      type: object
      properties: {flight: {type: string}}
      required: [flight]
  accepted: {flight: ["LH438"]}
- id: parcel
  query: Where is my parcel 7741-K?
  tool:
    name: track_parcel
    description: Gives the last known place of a parcel.
    parameters:
      type: object
      properties: {tracking_code: {type: string}}
      required: [tracking_code]
  accepted: {tracking_code: ["7741-K"]}
- id: invoice
  query: Send me invoice 2291 again.
  tool:
    name: resend_invoice
    description: Emails a copy of an invoice to its customer.
    parameters:
      type: object
      properties: {invoice: {type: integer}}
      required: [invoice]
  accepted: {invoice: [2291]}
- id: define
  query: What does the word petrichor mean?
  tool:
    name: define_word
    description: Looks a word up in an English dictionary.
    parameters:
      type: object
      properties: {word: {type: string}}
      required: [word]
  accepted: {word: ["petrichor"]}
- id: thermostat
  query: Set the heating to 19 degrees.
  tool:
    name: set_thermostat
    description: Sets the room temperature, in degrees Celsius.
    parameters:
      type: object
      properties: {degrees: {type: number}}
      required: [degrees]
  accepted: {degrees: [19]}
- id: domain
  query: When does the domain example.org expire?
  tool:
    name: domain_expiry
    description: Gives the date on which a domain's registration ends.
    parameters:
      type: object
      properties: {domain: {type: string}}
      required: [domain]
  accepted: {domain: ["example.org"]}
- id: build
  query: Did build 5120 pass?
  tool:
    name: build_result
    description: Gives the result of a build, by its number.
    parameters:
      type: object
      properties: {build: {type: integer}}
      required: [build]
  accepted: {build: [5120]}
- id: holiday
  query: List the public holidays of Norway in 2027.
  tool:
    name: public_holidays
    description: Lists a country's public holidays in one year.
    parameters:
      type: object
      properties: {country: {type: string}, year: {type: integer}}
      required: [country, year]
  accepted: {country: ["Norway", "NO"], year: [2027]}
- id: book
  query: Does the library have Middlemarch?
  tool:
    name: find_book
    description: Searches the library's catalogue by title.
    parameters:
      type: object
      properties: {title: {type: string}}
      required: [title]
  accepted: {title: ["Middlemarch"]}
- id: restart
  query: Restart the service called billing.
  tool:
    name: restart_service
    description: Restarts one service on the staging cluster.
    parameters:
      type: object
      properties: {service: {type: string}}
      required: [service]
  accepted: {service: ["billing"]}
- id: air
  query: How is the air quality in Seoul today?
  tool:
    name: air_quality
    description: Gives today's air quality index for a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  accepted: {city: ["Seoul", "Seoul, South Korea"]}
- id: refund
  query: Refund order 88310.
  tool:
    name: refund_order
    description: Refunds an order in full.
    parameters:
      type: object
      properties: {order: {type: integer}}
      required: [order]
  accepted: {order: [88310]}
- id: stock-level
  query: How many of item B-204 are in the warehouse?
  tool:
    name: stock_level
    description: Counts the units of an item in the warehouse.
    parameters:
      type: object
      properties: {item: {type: string}}
      required: [item]
  accepted: {item: ["B-204"]}
- id: train
  query: When is the next train from Ghent to Bruges?
  tool:
    name: next_train
    description: Gives the next departure between two stations.
    parameters:
      type: object
      properties: {origin: {type: string}, destination: {type: string}}
      required: [origin, destination]
  accepted: {origin: ["Ghent"], destination: ["Bruges"]}
- id: package
  query: What is the latest version of the numpy package?
  tool:
    name: latest_version
    description: Gives the newest release of a Python package.
    parameters:
      type: object
      properties: {package: {type: string}}
      required: [package]
  accepted: {package: ["numpy"]}
- id: shopping
  query: Add lentils to my shopping list.
  tool:
    name: add_to_list
    description: Adds one item to the shopping list.
    parameters:
      type: object
      properties: {item: {type: string}}
      required: [item]
  accepted: {item: ["lentils"]}
- id: ticket
  query: Close ticket 606.
  tool:
    name: close_ticket
    description: Marks a support ticket as closed.
    parameters:
      type: object
      properties: {ticket: {type: integer}}
      required: [ticket]
  accepted: {ticket: [606]}
- id: sunset
  query: When does the sun set in Reykjavik today?
  tool:
    name: sunset_time
    description: Gives today's time of sunset in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  accepted: {city: ["Reykjavik", "Reykjavik, Iceland"]}
- id: volume
  query: Turn the speaker's volume to 40 percent.
  tool:
    name: set_volume
    description: Sets the speaker's volume, from 0 to 100.
    parameters:
      type: object
      properties: {percent: {type: integer}}
      required: [percent]
  accepted: {percent: [40]}
- id: balance
  query: What is the balance of account 31907?
  tool:
    name: account_balance
    description: Gives the current balance of an account.
    parameters:
      type: object
      properties: {account: {type: integer}}
      required: [account]
  accepted: {account: [31907]}
- id: room
  query: Is the meeting room Cedar free now?
  tool:
    name: room_status
    description: Says whether a meeting room is free at the moment.
    parameters:
      type: object
      properties: {room: {type: string}}
      required: [room]
  accepted: {room: ["Cedar"]}
- id: exchange
  query: What is today's euro rate for CHF?
  tool:
    name: euro_rate
    description: Gives the euro's exchange rate for a currency code.
    parameters:
      type: object
      properties: {currency: {type: string}}
      required: [currency]
  accepted: {currency: ["CHF"]}
- id: tide
  query: When is the next high tide at Brest?
  tool:
    name: next_high_tide
    description: Gives the time of the next high tide at a port.
    parameters:
      type: object
      properties: {port: {type: string}}
      required: [port]
  accepted: {port: ["Brest", "Brest, France"]}
- id: pharmacy
  query: Find a pharmacy near postcode 10115.
  tool:
    name: find_pharmacy
    description: Lists the pharmacies near a postcode.
    parameters:
      type: object
      properties: {postcode: {type: string}}
      required: [postcode]
  accepted: {postcode: ["10115"]}
- id: meeting
  query: Cancel meeting 5820.
  tool:
    name: cancel_meeting
    description: Cancels a meeting, by its number.
    parameters:
      type: object
      properties: {meeting_number: {type: integer}}
      required: [meeting_number]
  accepted: {meeting_number: [5820]}
- id: password
  query: Send a password reset link to the user jdoe42.
  tool:
    name: send_reset_link
    description: Sends a password reset link to a user.
    parameters:
      type: object
      properties: {username: {type: string}}
      required: [username]
  accepted: {username: ["jdoe42"]}
- id: branch
  query: Delete the branch hotfix-login.
  tool:
    name: delete_branch
    description: Deletes a branch of the repository.
    parameters:
      type: object
      properties: {branch: {type: string}}
      required: [branch]
  accepted: {branch: ["hotfix-login"]}
- id: disk
  query: How full is the disk on the host db-03?
  tool:
    name: disk_usage
    description: Gives the disk usage of a host.
    parameters:
      type: object
      properties: {host: {type: string}}
      required: [host]
  accepted: {host: ["db-03"]}
- id: calories
  query: How many calories are in an avocado?
  tool:
    name: food_calories
    description: Gives the calories in one portion of a food.
    parameters:
      type: object
      properties: {food: {type: string}}
      required: [food]
  accepted: {food: ["avocado", "an avocado"]}
- id: population
  query: What is the population of Uruguay?
  tool:
    name: country_population
    description: Gives the population of a country.
    parameters:
      type: object
      properties: {country: {type: string}}
      required: [country]
  accepted: {country: ["Uruguay"]}
- id: film
  query: How long is the film Vertigo?
  tool:
    name: film_runtime
    description: Gives the running time of a film, by its title.
    parameters:
      type: object
      properties: {title: {type: string}}
      required: [title]
  accepted: {title: ["Vertigo"]}
- id: lights
  query: Turn off the lights in the kitchen.
  tool:
    name: lights_off
    description: Turns off the lights in a room.
    parameters:
      type: object
      properties: {room: {type: string}}
      required: [room]
  accepted: {room: ["kitchen", "the kitchen"]}
- id: prime
  query: Is 7919 a prime number?
  tool:
    name: is_prime
    description: Says whether a whole number is prime.
    parameters:
      type: object
      properties: {number: {type: integer}}
      required: [number]
  accepted: {number: [7919]}
- id: element
  query: What is the atomic mass of cobalt?
  tool:
    name: atomic_mass
    description: Gives the atomic mass of a chemical element.
    parameters:
      type: object
      properties: {element: {type: string}}
      required: [element]
  accepted: {element: ["cobalt", "Co"]}
- id: certificate
  query: Is the certificate of example.org still valid?
  tool:
    name: check_certificate
    description: Checks the TLS certificate of a host name.
    parameters:
      type: object
      properties: {hostname: {type: string}}
      required: [hostname]
  accepted: {hostname: ["example.org"]}
- id: coupon
  query: Apply the coupon SPRING15 to my cart.
  tool:
    name: apply_coupon
    description: Applies a coupon code to the shopping cart.
    parameters:
      type: object
      properties: {code: {type: string}}
      required: [code]
  accepted: {code: ["SPRING15"]}
- id: locker
  query: Open locker 212.
  tool:
    name: open_locker
    description: Unlocks a parcel locker, by its number.
    parameters:
      type: object
      properties: {locker: {type: integer}}
      required: [locker]
  accepted: {locker: [212]}
- id: podcast
  query: Subscribe me to the podcast Night Shift.
  tool:
    name: subscribe_podcast
    description: Subscribes to a podcast, by its title.
    parameters:
      type: object
      properties: {title: {type: string}}
      required: [title]
  accepted: {title: ["Night Shift"]}
- id: snow
  query: How deep is the snow in Zermatt?
  tool:
    name: snow_depth
    description: Gives the depth of snow at a ski resort.
    parameters:
      type: object
      properties: {resort: {type: string}}
      required: [resort]
  accepted: {resort: ["Zermatt", "Zermatt, Switzerland"]}
- id: zone
  query: What time is it in Nairobi?
  tool:
    name: local_time
    description: Gives the current local time in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  accepted: {city: ["Nairobi", "Nairobi, Kenya"]}
- id: loan
  query: Renew my library loan 66104.
  tool:
    name: renew_loan
    description: Extends a library loan by three weeks.
    parameters:
      type: object
      properties: {loan_number: {type: integer}}
      required: [loan_number]
  accepted: {loan_number: [66104]}
- id: vehicle
  query: Are there any recalls for the Toyota Yaris?
  tool:
    name: vehicle_recalls
    description: Lists the safety recalls for a model of car.
    parameters:
      type: object
      properties: {model: {type: string}}
      required: [model]
  accepted: {model: ["Toyota Yaris", "Yaris"]}
- id: synonym
  query: Give me synonyms for brisk.
  tool:
    name: find_synonyms
    description: Lists the synonyms of an English word.
    parameters:
      type: object
      properties: {word: {type: string}}
      required: [word]
  accepted: {word: ["brisk"]}
- id: queue
  query: How many messages are waiting in the queue billing-events?
  tool:
    name: queue_length
    description: Counts the messages that wait in a queue.
    parameters:
      type: object
      properties: {queue: {type: string}}
      required: [queue]
  accepted: {queue: ["billing-events"]}
- id: flag
  query: Switch on the feature flag dark_mode.
  tool:
    name: enable_flag
    description: Switches on a feature flag, by its key.
    parameters:
      type: object
      properties: {key: {type: string}}
      required: [key]
  accepted: {key: ["dark_mode"]}
- id: channel
  query: Mute the channel random.
  tool:
    name: mute_channel
    description: Stops notifications from a chat channel.
    parameters:
      type: object
      properties: {channel: {type: string}}
      required: [channel]
  accepted: {channel: ["random", "#random"]}
- id: backup
  query: Back up the database customers.
  tool:
    name: back_up_database
    description: Makes a backup of a database.
    parameters:
      type: object
      properties: {database: {type: string}}
      required: [database]
  accepted: {database: ["customers"]}
- id: parking
  query: Are there free spaces in car park P4?
  tool:
    name: parking_spaces
    description: Counts the free spaces in a car park.
    parameters:
      type: object
      properties: {car_park: {type: string}}
      required: [car_park]
  accepted: {car_park: ["P4"]}
- id: pollen
  query: How high is the pollen count in Seville today?
  tool:
    name: pollen_count
    description: Gives today's pollen count in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  accepted: {city: ["Seville", "Seville, Spain"]}
- id: chord
  query: Which notes are in the chord Dm7?
  tool:
    name: chord_notes
    description: Lists the notes of a musical chord.
    parameters:
      type: object
      properties: {chord: {type: string}}
      required: [chord]
  accepted: {chord: ["Dm7"]}
- id: roman
  query: Write 1984 in Roman numerals.
  tool:
    name: to_roman
    description: Writes a whole number in Roman numerals.
    parameters:
      type: object
      properties: {number: {type: integer}}
      required: [number]
  accepted: {number: [1984]}
- id: mountain
  query: How high is Aconcagua?
  tool:
    name: peak_height
    description: Gives the height of a mountain, in metres.
    parameters:
      type: object
      properties: {mountain: {type: string}}
      required: [mountain]
  accepted: {mountain: ["Aconcagua"]}
- id: warranty
  query: Is the device with serial number SN-48812 under warranty?
  tool:
    name: warranty_status
    description: Gives the warranty status of a device, by its serial number.
    parameters:
      type: object
      properties: {serial_number: {type: string}}
      required: [serial_number]
  accepted: {serial_number: ["SN-48812"]}
- id: expense
  query: Approve expense report 3307.
  tool:
    name: approve_expense
    description: Approves an expense report, by its number.
    parameters:
      type: object
      properties: {report_number: {type: integer}}
      required: [report_number]
  accepted: {report_number: [3307]}
- id: gene
  query: Which chromosome is the gene BRCA2 on?
  tool:
    name: gene_location
    description: Gives the location of a human gene, by its symbol.
    parameters:
      type: object
      properties: {symbol: {type: string}}
      required: [symbol]
  accepted: {symbol: ["BRCA2"]}
- id: airport
  query: Which airport has the code KEF?
  tool:
    name: airport_name
    description: Gives the name of an airport, by its three-letter code.
    parameters:
      type: object
      properties: {code: {type: string}}
      required: [code]
  accepted: {code: ["KEF"]}
- id: plant
  query: How often should I water a monstera?
  tool:
    name: watering_advice
    description: Says how often to water a house plant.
    parameters:
      type: object
      properties: {plant: {type: string}}
      required: [plant]
  accepted: {plant: ["monstera"]}
- id: printer
  query: How much toner is left in the printer floor2-east?
  tool:
    name: toner_level
    description: Gives the toner level of an office printer.
    parameters:
      type: object
      properties: {printer: {type: string}}
      required: [printer]
  accepted: {printer: ["floor2-east"]}
- id: table
  query: Book a table for 6 people tonight.
  tool:
    name: book_table
    description: Books a table at the restaurant for tonight.
    parameters:
      type: object
      properties: {guests: {type: integer}}
      required: [guests]
  accepted: {guests: [6]}
- id: river
  query: What is the water level of the Danube?
  tool:
    name: river_level
    description: Gives the latest water level of a river.
    parameters:
      type: object
      properties: {river: {type: string}}
      required: [river]
  accepted: {river: ["Danube", "the Danube"]}
- id: licence
  query: Which licence does the package numpy use?
  tool:
    name: package_licence
    description: Gives the licence of a software package.
    parameters:
      type: object
      properties: {package: {type: string}}
      required: [package]
  accepted: {package: ["numpy"]}
