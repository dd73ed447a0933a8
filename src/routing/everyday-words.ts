// Words that come up in any conversation with a coding agent, and so say little about which skill it needs. Among a
// few skills, or skills of one field, rarity alone would take "fix" or "file" for a telling word. They are compared
// by their stems, so one form of each is enough.

const talk = `able accept actually add advice ago agree ahead allow almost alone along already always answer anyone
  anyway apply approach area around arrive available avoid away back bad base basic become begin began behind believe
  best better big bit body book bottom break bring broke broken busy buy call came care carry case cause certain
  chance change cheap check child choice choose clean clear close come common company compare complete consider
  contain continue cool correct cost count couple course cover create current cut daily date day deal decide deep
  describe detail different difficult direct discuss done double doubt down draft drop due early easy edit eight end
  enough ensure entire especially exact example exist expect experience explain extra face fact fail fair fall false
  family far fast feel felt figure fill final find fine finish first fit five fix focus follow forget forgot forward
  found four free fresh friend front full further gave general get give given go goal goes gone good got great group
  grow guess guide half hand handle happen happy hard head hear heavy hello hey hi hide high hold home hope hour
  house huge human idea ignore important improve include increase information inside instead interest issue item job
  join keep kept key kind knew know known large last late later latest lead learn least leave left less level life
  light like limit line list little live long look lose lost lot low made main make manage many mark match matter
  maybe mean meant meet mention middle mind minute miss mistake moment money month morning move multiple name near
  never new next nice night nine nobody none normal note nothing notice number often ok okay old one open option
  order original outside overall own part pass past people per perfect perhaps person pick piece place plan play
  point possible prefer prepare present pretty prevent previous probably problem process produce progress proper
  provide purpose put question quick quite raise rather reach read ready real reason receive recent recommend reduce
  related remain remember remove repeat replace report require result return right round rule run ran safe said
  save saw say second see seem seen select send sense sent separate set seven several share short show side similar
  simple simply since single six size skip slow small solve sometimes soon sorry sort sound speak special specific
  speed spend split stand standard start state stay step stop story stuff suggest summarize summary support suppose
  sure switch take taken talk task teach team tell ten thank thing think third though thought three time today
  together told tomorrow took top total touch true try turn twice two type understand unless usual various view wait
  walk watch way week well went whole wide word work world worse worst write written wrote wrong year yesterday zero`;

const life = `account act address adult afternoon age air amount animal apartment arm article attention baby bag balance
  bank bar bed bill birthday black blood blue board box boy brother brown business car card cat center century city
  clock club coffee cold collect college color colour conversation corner country cross customer dark dead death die
  dinner doctor dog door dream dress drink drive earth eat education effect effort energy enjoy enter evening eye
  father favorite fear fight finger fire fish floor flow fly food foot game garden gift girl glass gold green ground
  hair hang health heart heat history hit holiday hot hotel hurt kid kill kitchen land laugh law leg letter lie listen
  love lunch man meal member mile mother movie music news north office paper parent park party pay phone picture plant
  pool post power press price private public rain rate red relationship rent rich ride rise river road rock room sale
  school sea season seat sell shape ship shop sign sing sister sit sky sleep smile snow society son song space sport
  spring star station stick street strong student study subject success summer sun teacher throw tired town train
  travel tree trip trouble visit wall war warm water wear weather weekend white wife win wind winter wish woman wonder
  worry yellow young`;

const programming = `access action api app application argument array async attribute backend behavior behaviour block
  branch browser bug build built button cache character class cli click client clone code codebase column command
  comment commit component config configuration configure connect console constant content context convert copy
  crash css custom data database debug default define delete dependency deploy design dev develop diff directory
  disable display doc document download duplicate element email empty enable endpoint entry env environment error
  event exception execute exit export expression feature fetch field file filter flag folder form format frontend
  function generate git header helper html http id image implement import index input insert install instance
  integer interface invalid js json language layout library link lint load local log logic login loop machine map
  memory merge message method mode model modify module network node null object operation output package page
  parameter parse patch path pattern performance permission port print production program project property pull push py python
  query range readme record refactor reference release rename repo repository request reset resolve response retry
  revert review root route row runtime screen script search section server service session setup sh shell site source
  src stack stage status store string structure style syntax system table tag target template terminal test text
  timeout title tool trace ts typo ui undefined undo unit update upgrade upload url user util valid validate value
  variable verify version warning web window workflow wrap`;

export const everydayWords = `${talk} ${life} ${programming}`;
