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
